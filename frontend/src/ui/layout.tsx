import { Anchor, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconChevronLeft } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import classes from "./layout.module.css";

interface PageProps {
  title: string;
  about?: ReactNode;
  back?: { to: string; label: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, back, actions, children }: PageProps) {
  useDocumentTitle(`${title} · Pegwise`);
  return (
    <Stack className={classes.page}>
      <Group justify="space-between" align="flex-end">
        <Stack gap={2} miw={0}>
          {back && (
            <Anchor component={Link} to={back.to} className={classes.back}>
              <IconChevronLeft size={14} /> {back.label}
            </Anchor>
          )}
          <Title order={1}>{title}</Title>
          {about && (
            <Text component="div" size="sm" c="dimmed">
              {about}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

interface PanelProps {
  title: string;
  aside?: ReactNode;
  /** No padding, for tables and pictures. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Panel({ title, aside, flush, className = "", children }: PanelProps) {
  return (
    <section className={`${classes.panel} ${className}`} aria-label={title}>
      <header>
        <Title order={2}>{title}</Title>
        <div className={classes.aside}>{aside}</div>
      </header>
      <div className={flush ? classes.flush : classes.body}>{children}</div>
    </section>
  );
}

export function Figures({ children }: { children: ReactNode }) {
  return <dl className={classes.figures}>{children}</dl>;
}

export function Figure({ label, note, children }: { label: string; note?: string; children: ReactNode }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
      {note && <dd className={classes.note}>{note}</dd>}
    </div>
  );
}

/** A list whose rows wrap on a phone, where a table would have to scroll. */
export function Rows({ empty, children }: { empty?: string; children: ReactNode[] }) {
  if (children.length > 0) return <ul className={classes.rows}>{children}</ul>;
  return (
    <Text size="sm" c="dimmed" p="md">
      {empty}
    </Text>
  );
}

export function Row({ label, children }: { label?: string; children: ReactNode }) {
  return <li aria-label={label}>{children}</li>;
}
