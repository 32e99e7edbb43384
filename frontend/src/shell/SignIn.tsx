import { Button, Center, Code, Paper, PasswordInput, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useState, type ReactNode } from "react";
import { useLocation, useSearchParams } from "react-router";
import { api, fieldErrors } from "../api/client";
import { Form } from "../ui/controls";
import { Problem } from "../ui/feedback";

export const PASSWORD_RULE = "At least 10 characters. A few words work well.";

function Door({ title, children }: { title: string; children: ReactNode }) {
  useDocumentTitle(title);
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper withBorder p="xl" w={440}>
        <Stack>
          <img src="/logo.svg" width={40} height={40} alt="" />
          <Title order={1}>{title}</Title>
          {children}
        </Stack>
      </Paper>
    </Center>
  );
}

export function SignIn() {
  const [search] = useSearchParams();
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  // A new page, so that nothing of the last person's stays in memory.
  const signIn = api.useMutation("post", "/api/sign-in", {
    onSuccess: () => (search.has("link") ? location.replace("/") : location.reload()),
  });
  const expired = search.get("link") === "expired" && "That link has been used or has expired.";
  return (
    <Door title="Sign in to Pegwise">
      <Form onSubmit={() => signIn.mutate({ body: { name, password } })}>
        <Problem error={signIn.error ?? expired} />
        <TextInput
          label="Name"
          autoComplete="username"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <PasswordInput
          label="Password"
          autoComplete="current-password"
          value={password}
          onChange={(event) => setPassword(event.target.value)}
        />
        <Button type="submit" loading={signIn.isPending}>
          Sign in
        </Button>
      </Form>
      <Text size="sm" c="dimmed">
        No password, or forgotten it? Ask an admin for an invitation. The owner opens the link that Pegwise
        printed in its terminal, or makes a new one there with <Code>pegwise link</Code> (in a checkout,{" "}
        <Code>python3 run.py link</Code>).
      </Text>
    </Door>
  );
}

/** Where an invitation points. */
export function Join() {
  const invitation = new URLSearchParams(useLocation().hash.slice(1));
  const [password, setPassword] = useState("");
  const join = api.useMutation("post", "/api/join", { onSuccess: () => location.replace("/") });
  const weak = fieldErrors(join.error).password;
  return (
    <Door title="Welcome to Pegwise">
      <Form onSubmit={() => join.mutate({ body: { code: invitation.get("code") ?? "", password } })}>
        <Problem error={!weak && join.error} />
        <TextInput
          label="You sign in as"
          autoComplete="username"
          value={invitation.get("name") ?? ""}
          readOnly
        />
        <PasswordInput
          label="Choose a password"
          description={PASSWORD_RULE}
          autoComplete="new-password"
          value={password}
          error={weak}
          onChange={(event) => setPassword(event.target.value)}
        />
        <Button type="submit" loading={join.isPending}>
          Join
        </Button>
      </Form>
    </Door>
  );
}
