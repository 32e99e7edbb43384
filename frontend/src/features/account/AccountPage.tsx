import { Button, Group, PasswordInput, SimpleGrid, Stack, Switch, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, fieldErrors, refresh, type Schemas } from "../../api/client";
import { useUser } from "../../shell/role";
import { PASSWORD_RULE } from "../../shell/SignIn";
import { Form } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { Secret } from "../../ui/Secret";
import { useNewsSwitch } from "./news";
import { Tokens } from "./Tokens";

function Password({ user }: { user: Schemas["User"] }) {
  const form = useForm({ initialValues: { current_password: "", password: "" } });
  const save = api.useMutation("put", "/api/session/password", {
    onSuccess: () => {
      form.reset();
      return refresh();
    },
    onError: (error) => form.setErrors(fieldErrors(error)),
  });
  return (
    <Panel title="Sign-in">
      <Form onSubmit={() => save.mutate({ body: form.values })}>
        {user.has_password ? (
          <PasswordInput
            label="Present password"
            autoComplete="current-password"
            {...form.getInputProps("current_password")}
          />
        ) : (
          <Text size="sm">You have no password yet. With one, you can sign in without a link.</Text>
        )}
        <PasswordInput
          label="New password"
          description={PASSWORD_RULE}
          autoComplete="new-password"
          {...form.getInputProps("password")}
        />
        <Problem error={Object.keys(fieldErrors(save.error)).length === 0 && save.error} />
        <Group>
          <Button type="submit" loading={save.isPending}>
            Set password
          </Button>
          <Text component="output" size="sm">
            {save.isSuccess && "Saved. Your other browsers are signed out."}
          </Text>
        </Group>
      </Form>
    </Panel>
  );
}

function Devices() {
  const news = useNewsSwitch();
  const link = api.useMutation("post", "/api/links");
  return (
    <Panel title="Devices">
      <Stack>
        <Switch
          label="Tell me when a job ends"
          description="On this device, while a Pegwise tab is open."
          checked={news.on}
          onChange={(event) => news.set(event.target.checked)}
        />
        {news.limit && <Text size="sm">{news.limit}</Text>}
        {link.data && (
          <Secret
            label="Sign-in link"
            about="It signs in as you: once, within 24 hours."
            value={link.data.url}
          />
        )}
        <Problem error={link.error} />
        <Group>
          <Button variant="default" loading={link.isPending} onClick={() => link.mutate({})}>
            Make a link for another device
          </Button>
        </Group>
      </Stack>
    </Panel>
  );
}

export function AccountPage() {
  const user = useUser();
  if (!user) return null;
  return (
    <Page title="Your account" about={`${user.name}, ${user.role}`}>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Password user={user} />
        <Devices />
      </SimpleGrid>
      <Tokens />
    </Page>
  );
}
