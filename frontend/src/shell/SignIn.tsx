import { Center, Code, Paper, Stack, Text, Title } from "@mantine/core";
import { useSearchParams } from "react-router";
import { Problem } from "../ui/feedback";

export function SignIn() {
  const [search] = useSearchParams();
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper withBorder p="xl" w={440}>
        <Stack>
          <img src="/logo.svg" width={40} height={40} alt="" />
          <Title order={1}>Sign in to Pegwise</Title>
          <Problem error={search.get("link") === "expired" && "That link has been used or has expired."} />
          <Text size="sm">Open the link that Pegwise printed in its terminal. A link works once.</Text>
          <Text size="sm">For a new link, run this on the machine that serves the console:</Text>
          <Code block>pegwise link</Code>
          <Text size="sm" c="dimmed">
            In a checkout, that is <Code>python3 run.py link</Code>.
          </Text>
        </Stack>
      </Paper>
    </Center>
  );
}
