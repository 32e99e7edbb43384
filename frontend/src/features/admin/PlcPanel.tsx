import { Anchor, Button, Group, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, fieldErrors, refresh, type Schemas } from "../../api/client";
import { StateBadge } from "../../ui/badges";
import { ActionButton, Form, NumberField } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { Panel } from "../../ui/layout";

const USUAL_PORT = 4840;

function PlcForm({ plc }: { plc: Schemas["Plc"] }) {
  const [host, setHost] = useState(plc.host ?? "");
  const [port, setPort] = useState(plc.port ?? USUAL_PORT);
  const save = api.useMutation("put", "/api/plc", { onSuccess: refresh });
  const remove = api.useMutation("delete", "/api/plc", { onSuccess: refresh });
  const wrong = fieldErrors(save.error);
  return (
    <Form onSubmit={() => save.mutate({ body: { host: host.trim(), port } })}>
      <Text size="sm">
        A PLC signs in with any user name, and with an API token of an operator's account as its password.
      </Text>
      <Group align="flex-start">
        <TextInput
          label="This server's IP address on the PLC's network"
          flex="1 1 220px"
          value={host}
          error={wrong.host}
          onChange={(event) => setHost(event.target.value)}
        />
        <NumberField label="Port" w={110} value={port} error={wrong.port} onChange={setPort} />
      </Group>
      <Problem error={(!wrong.host && !wrong.port && save.error) || remove.error || plc.error} />
      <Group gap="xs">
        <Button type="submit" loading={save.isPending}>
          Listen
        </Button>
        <ActionButton
          variant="default"
          refusal={plc.host ? null : "It is off."}
          onClick={() => remove.mutate({})}
        >
          Stop listening
        </ActionButton>
        {plc.host && (
          <Anchor href="/api/plc/certificate" download size="sm" ml="sm">
            Certificate for the PLC
          </Anchor>
        )}
      </Group>
    </Form>
  );
}

export function PlcPanel() {
  const plc = api.useQuery("get", "/api/plc");
  const on = !!plc.data?.host && !plc.data.error;
  return (
    <Panel
      title="OPC UA server"
      aside={<StateBadge tone={on ? "active" : "plain"}>{on ? "On" : "Off"}</StateBadge>}
    >
      <Loaded query={plc}>{(data) => <PlcForm key={`${data.host} ${data.port}`} plc={data} />}</Loaded>
    </Panel>
  );
}
