import { Button, Code, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";
import { api, fieldErrors, refresh, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { SourceBadge, StateBadge, type Tone } from "../../ui/badges";
import { ConfirmButton, Form } from "../../ui/controls";
import { Loaded, notifyFailure, Problem } from "../../ui/feedback";
import { dateTime, percent, plural, quantity, words } from "../../ui/format";
import { Page, Panel, Row, Rows } from "../../ui/layout";
import { Secret } from "../../ui/Secret";
import { NotForYou } from "./AdminPage";

type Worker = Schemas["WorkerState"];
type Kind = Schemas["NewWorker"]["kind"];

const REFRESH_MS = 2000;
const OWN_TRAINER = "compute";
const TONES: Record<Worker["state"], Tone> = { online: "good", offline: "caution", revoked: "plain" };
const KINDS: { value: Kind; label: string }[] = [
  { value: "trainer", label: "Training" },
  { value: "simulated", label: "A new simulated cell" },
];

function JoinCode({ joining }: { joining?: Schemas["Joining"] }) {
  if (!joining) return null;
  return (
    <Stack gap={6} w="100%">
      <Secret
        label={`Join code for ${joining.name}`}
        about="Shown this once. It works until it is revoked or replaced, so keep it secret."
        value={joining.code}
      />
      <Text size="sm">
        On its machine, run <Code>pegwise worker --join</Code> and paste the code.
        {joining.code.startsWith("http:") &&
          " Without TLS and PostgreSQL, that must be the server's own machine."}
      </Text>
    </Stack>
  );
}

function Health({ worker: { health, heard_at, state, local } }: { worker: Worker }) {
  const where = local ? "On the server" : health ? `On ${health.host}` : "On its own machine";
  const heard = heard_at ? `last heard ${dateTime(heard_at)}` : "not heard since the server started";
  const now = state === "online" && health;
  const figures = now
    ? [
        `${quantity(now.free_disk_gb, 0, "GB")} of disk free`,
        `load ${percent(Math.round(now.load * 100) / 100)}`,
        now.outbox ? `${plural(now.outbox, "result")} to hand in` : "all results handed in",
      ]
    : [heard];
  return (
    <Stack gap={0} flex="3 1 280px">
      <Text size="sm">{[where, ...(health?.devices ?? [])].join(" · ")}</Text>
      <Text size="xs" c="dimmed">
        {words(figures.join(" · "))}
        {now && now.job_id && (
          <>
            {" · "}
            <Link to={`/jobs/${now.job_id}`}>has a job</Link>
          </>
        )}
      </Text>
    </Stack>
  );
}

function WorkerRow({ worker }: { worker: Worker }) {
  const params = { path: { worker_name: worker.name } };
  const onError = notifyFailure("The worker was not changed.");
  const renew = api.useMutation("post", "/api/workers/{worker_name}/code", { onSuccess: refresh, onError });
  const ending = { onSuccess: () => (renew.reset(), refresh()), onError };
  const revoke = api.useMutation("delete", "/api/workers/{worker_name}/code", ending);
  const takeBack = api.useMutation("post", "/api/workers/{worker_name}/local", ending);
  return (
    <Row label={worker.name}>
      <Stack gap={0} flex="1 1 170px">
        <Group gap="xs">
          <Text size="sm" fw={560}>
            {worker.name}
          </Text>
          <StateBadge tone={TONES[worker.state]}>{words(worker.state)}</StateBadge>
        </Group>
        <Group gap="xs" mt={2}>
          <Text size="xs" c="dimmed">
            {worker.cell_name ?? "Trainer"}
          </Text>
          {worker.simulated !== null && <SourceBadge simulated={worker.simulated} />}
        </Group>
      </Stack>
      <Health worker={worker} />
      <Group gap="xs" justify="flex-end" flex="0 1 370px">
        {!worker.local && (worker.cell_id || worker.name === OWN_TRAINER) && (
          <ConfirmButton confirm="Move it here" onClick={() => takeBack.mutate({ params })}>
            Run on server
          </ConfirmButton>
        )}
        <ConfirmButton
          confirm={worker.local ? "End it here" : "Replace the code"}
          onClick={() => renew.mutate({ params })}
        >
          {worker.local ? "Move to another machine" : "New code"}
        </ConfirmButton>
        {worker.state !== "revoked" && (
          <ConfirmButton
            confirm={worker.cell_id ? "Stop and revoke" : "End its access"}
            onClick={() => revoke.mutate({ params })}
          >
            Revoke
          </ConfirmButton>
        )}
      </Group>
      {worker.warnings.map((warning) => (
        <Text key={warning} size="sm" c="var(--caution)" w="100%">
          {warning}
        </Text>
      ))}
      <JoinCode joining={renew.data} />
    </Row>
  );
}

function AddWorker() {
  const [name, setName] = useState("");
  const [kind, setKind] = useState<Kind>("trainer");
  const add = api.useMutation("post", "/api/workers", { onSuccess: () => (setName(""), refresh()) });
  const wrong = fieldErrors(add.error).name;
  return (
    <Form onSubmit={() => add.mutate({ body: { name: name.trim().toLowerCase(), kind } })}>
      <Group align="flex-start" gap="xs" maw={640}>
        <TextInput
          label="Name"
          placeholder="gpu-1"
          flex="1 1 200px"
          value={name}
          error={wrong}
          onChange={(event) => setName(event.target.value)}
        />
        <Group align="flex-end" gap="xs">
          <NativeSelect
            label="For"
            data={KINDS}
            value={kind}
            onChange={(e) => setKind(e.target.value as Kind)}
          />
          <Button type="submit" loading={add.isPending}>
            Add
          </Button>
        </Group>
      </Group>
      <Text size="sm" c="dimmed">
        A real cell gets its worker when it is set up. Move that one to the cell's PC from the list.
      </Text>
      <Problem error={!wrong && add.error} />
      <JoinCode joining={add.data} />
    </Form>
  );
}

function Workers() {
  const workers = api.useQuery("get", "/api/workers", {}, { refetchInterval: REFRESH_MS });
  return (
    <Panel title="Workers" flush>
      <Loaded query={workers}>
        {(rows) => (
          <Rows>
            {rows.map((worker) => (
              <WorkerRow key={worker.name} worker={worker} />
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}

export function WorkersPage() {
  const reason = useRole("admin");
  return (
    <Page
      title="Workers"
      back={{ to: "/admin", label: "Admin" }}
      about="The processes that run cells and train, on this machine or on others."
    >
      {reason ? (
        <NotForYou reason={reason} />
      ) : (
        <>
          <Workers />
          <Panel title="Add a worker">
            <AddWorker />
          </Panel>
        </>
      )}
    </Page>
  );
}
