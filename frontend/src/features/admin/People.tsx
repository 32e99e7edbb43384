import { Button, Group, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { api, fieldErrors, refresh, type Schemas } from "../../api/client";
import { ROLES, useUser, type Role } from "../../shell/role";
import { ActionButton, ConfirmButton, Form } from "../../ui/controls";
import { Loaded, notifyFailure, Problem } from "../../ui/feedback";
import { words } from "../../ui/format";
import { Panel, Row, Rows } from "../../ui/layout";
import { Secret } from "../../ui/Secret";

const CHOICES = ROLES.map((value) => ({ value, label: words(value) }));
const ABOUT: Record<Role, string> = {
  viewer: "Watches, reads results, and can press Stop.",
  operator: "Adds parts, teaches, runs, jogs, resets and recovers.",
  engineer: "As an operator, and also sets up cells, trains, releases recipes and reads the audit log.",
  admin: "As an engineer, and also manages people and the webhook.",
};

function Invitation({ invitation }: { invitation?: Schemas["Invitation"] }) {
  if (!invitation) return null;
  const about = "Pass it on. With it they choose a password: once, within 7 days.";
  return <Secret label={`Invitation for ${invitation.user.name}`} about={about} value={invitation.url} />;
}

function standing(user: Schemas["User"]): string {
  if (user.disabled) return "Disabled";
  if (user.has_password) return "Active";
  return user.owner ? "Signs in by link" : "Invited";
}

function Person({ user }: { user: Schemas["User"] }) {
  const params = { path: { user_id: user.id } };
  const onError = notifyFailure("The account was not changed.");
  const change = api.useMutation("patch", "/api/users/{user_id}", { onSuccess: refresh, onError });
  const invite = api.useMutation("post", "/api/users/{user_id}/invitation", { onError });
  const own = user.id === useUser()?.id;
  const fixed = user.owner || own ? "This account stays an admin, so that nobody is locked out." : null;
  const toggle = () => change.mutate({ params, body: { disabled: !user.disabled } });
  return (
    <Row label={user.name}>
      <Text size="sm" fw={560} flex="1 1 180px">
        {user.name}
        <Text span display="block" size="xs" c="dimmed">
          {standing(user)}
          {fixed && " · always an admin"}
        </Text>
      </Text>
      <NativeSelect
        aria-label={`Role of ${user.name}`}
        data={CHOICES}
        value={user.role}
        disabled={!!fixed}
        onChange={(event) => change.mutate({ params, body: { role: event.target.value as Role } })}
      />
      <ActionButton
        variant="default"
        refusal={user.disabled ? "Enable the account first." : null}
        onClick={() => invite.mutate({ params })}
      >
        New invitation
      </ActionButton>
      {user.disabled ? (
        <ActionButton variant="default" onClick={toggle}>
          Enable
        </ActionButton>
      ) : (
        <ConfirmButton confirm="End all access" refusal={fixed} onClick={toggle}>
          Disable
        </ConfirmButton>
      )}
      {invite.data && (
        <Stack w="100%">
          <Invitation invitation={invite.data} />
        </Stack>
      )}
    </Row>
  );
}

function Invite() {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("operator");
  const invite = api.useMutation("post", "/api/users", {
    onSuccess: () => {
      setName("");
      return refresh();
    },
  });
  const wrong = fieldErrors(invite.error).name;
  return (
    <Form onSubmit={() => invite.mutate({ body: { name, role } })}>
      <Group align="flex-end" gap="xs" maw={640}>
        <TextInput
          label="Name"
          flex="1 1 200px"
          value={name}
          error={wrong}
          onChange={(event) => setName(event.target.value)}
        />
        <NativeSelect
          label="Role"
          data={CHOICES}
          value={role}
          onChange={(e) => setRole(e.target.value as Role)}
        />
        <Button type="submit" loading={invite.isPending}>
          Invite
        </Button>
      </Group>
      <Text size="sm" c="dimmed">
        {words(role)}: {ABOUT[role]}
      </Text>
      <Problem error={!wrong && invite.error} />
      <Invitation invitation={invite.data} />
    </Form>
  );
}

export function People() {
  const users = api.useQuery("get", "/api/users");
  return (
    <>
      <Panel title="Invite someone">
        <Invite />
      </Panel>
      <Panel title="People" flush>
        <Loaded query={users}>
          {(rows) => (
            <Rows>
              {rows.map((user) => (
                <Person key={user.id} user={user} />
              ))}
            </Rows>
          )}
        </Loaded>
      </Panel>
    </>
  );
}
