import { Alert, Button, Center, EmptyState, Loader } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconAlertTriangle, type Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { messageOf } from "../api/client";

export function Problem({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertTriangle />} p="sm" style={{ overflowWrap: "anywhere" }}>
      {messageOf(error)}
    </Alert>
  );
}

/** For a failed command that has no form to show it in. It stays until it is closed. */
export function notifyFailure(title: string) {
  return (error: unknown) =>
    void notifications.show({ id: title, title, message: messageOf(error), color: "red", autoClose: false });
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: unknown };
  children: (data: T) => ReactNode;
}

/** Data that has loaded stays on screen when a later fetch fails; the status bar shows the lost link. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  if (query.error) return <Problem error={query.error} />;
  return (
    <Center p="xl">
      <Loader size="sm" color="gray" aria-label="Loading" />
    </Center>
  );
}

interface EmptyProps {
  icon: Icon;
  title: string;
  next: { to: string; label: string };
  children: ReactNode;
}

export function Empty({ icon: Symbol, title, next, children }: EmptyProps) {
  return (
    <EmptyState icon={<Symbol stroke={1.25} />} title={title} description={children} py={56} px="md">
      <EmptyState.Actions>
        <Button component={Link} to={next.to}>
          {next.label}
        </Button>
      </EmptyState.Actions>
    </EmptyState>
  );
}

export function More({ query }: { query: { hasNextPage: boolean; fetchNextPage: () => unknown } }) {
  if (!query.hasNextPage) return null;
  return (
    <Center p="xs">
      <Button variant="subtle" onClick={() => query.fetchNextPage()}>
        Show older
      </Button>
    </Center>
  );
}
