import { Button, Group, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, fieldErrors, refresh, type Schemas } from "../../api/client";
import { StateBadge } from "../../ui/badges";
import { ActionButton, Form } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { dateTime, plural } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { Secret } from "../../ui/Secret";

function WebhookForm({ hook }: { hook: Schemas["Webhook"] }) {
  const [url, setUrl] = useState(hook.url ?? "");
  const save = api.useMutation("put", "/api/webhook", { onSuccess: refresh });
  const test = api.useMutation("post", "/api/webhook/test", { onSuccess: refresh });
  const remove = api.useMutation("delete", "/api/webhook", { onSuccess: refresh });
  const wrong = fieldErrors(save.error).url;
  const off = hook.url ? null : "Save an address first.";
  return (
    <Form onSubmit={() => save.mutate({ body: { url: url.trim() } })}>
      <TextInput
        label="Address"
        description="Gets a JSON message when a job finishes, fails, is halted or warns of drift."
        inputMode="url"
        value={url}
        error={wrong}
        onChange={(event) => setUrl(event.target.value)}
      />
      {hook.secret && (
        <Secret
          label="Signing secret"
          about="Lets the receiver check who sent a message."
          value={hook.secret}
        />
      )}
      <Problem error={(!wrong && save.error) || test.error || remove.error} />
      {hook.last_tried_at && (
        <Text component="output" size="sm" c={hook.last_error ? "var(--bad)" : undefined}>
          {dateTime(hook.last_tried_at)}: {hook.last_error ?? "Delivered."}
          {!!hook.waiting && ` ${plural(hook.waiting, "message")} waiting.`}
        </Text>
      )}
      <Group gap="xs">
        <Button type="submit" loading={save.isPending}>
          Save
        </Button>
        <ActionButton
          variant="default"
          refusal={off}
          loading={test.isPending}
          onClick={() => test.mutate({})}
        >
          Send a test
        </ActionButton>
        <ActionButton variant="default" refusal={off && "It is off."} onClick={() => remove.mutate({})}>
          Turn off
        </ActionButton>
      </Group>
    </Form>
  );
}

export function WebhookPanel() {
  const hook = api.useQuery("get", "/api/webhook", undefined, { refetchInterval: 5000 });
  const on = !!hook.data?.url;
  return (
    <Panel
      title="Webhook"
      aside={<StateBadge tone={on ? "active" : "plain"}>{on ? "On" : "Off"}</StateBadge>}
    >
      <Loaded query={hook}>{(data) => <WebhookForm key={data.url} hook={data} />}</Loaded>
    </Panel>
  );
}
