import { Button, Group, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, refresh } from "../../api/client";
import { ConfirmButton, Form } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { Secret } from "../../ui/Secret";

export function Tokens() {
  const [name, setName] = useState("");
  const tokens = api.useQuery("get", "/api/tokens");
  const revoke = api.useMutation("delete", "/api/tokens/{token_id}", { onSuccess: refresh });
  const create = api.useMutation("post", "/api/tokens", {
    onSuccess: () => {
      setName("");
      return refresh();
    },
  });
  const made = create.data;
  return (
    <Panel title="API tokens">
      <Stack maw={640}>
        <Text size="sm">A script with a token acts as you, with your role, until you revoke it.</Text>
        {tokens.data?.map((token) => (
          <Group key={token.id} justify="space-between" wrap="nowrap">
            <Text size="sm" style={{ overflowWrap: "anywhere" }}>
              {token.name}
              <Text span display="block" size="xs" c="dimmed">
                Made {dateTime(token.created_at)}
              </Text>
            </Text>
            <ConfirmButton
              confirm="Revoke for good"
              onClick={() => revoke.mutate({ params: { path: { token_id: token.id } } })}
            >
              Revoke
            </ConfirmButton>
          </Group>
        ))}
        {made && tokens.data?.some(({ id }) => id === made.id) && (
          <Secret label="New token" about="Copy it now. It is not shown again." value={made.secret} />
        )}
        <Problem error={tokens.error ?? create.error ?? revoke.error} />
        <Form onSubmit={() => create.mutate({ body: { name } })}>
          <Group align="flex-end" gap="xs">
            <TextInput
              label="What it is for"
              flex={1}
              value={name}
              onChange={(e) => setName(e.target.value)}
            />
            <Button type="submit" variant="default" loading={create.isPending}>
              Make token
            </Button>
          </Group>
        </Form>
      </Stack>
    </Panel>
  );
}
