import { Menu, UnstyledButton, useMantineColorScheme, type MantineColorScheme } from "@mantine/core";
import {
  IconActivity,
  IconBulb,
  IconCheck,
  IconCylinder,
  IconListDetails,
  IconLogout,
  IconTable,
  IconUserCircle,
} from "@tabler/icons-react";
import { NavLink } from "react-router";
import { api, forgetSession, type Schemas } from "../api/client";
import { notifyFailure } from "../ui/feedback";
import classes from "./shell.module.css";

const SECTIONS = [
  { to: "/", label: "Operate", Icon: IconActivity },
  { to: "/parts", label: "Parts", Icon: IconCylinder },
  { to: "/lightings", label: "Lightings", Icon: IconBulb },
  { to: "/jobs", label: "Jobs", Icon: IconListDetails },
  { to: "/results", label: "Results", Icon: IconTable },
];

const SCHEMES: [MantineColorScheme, string][] = [
  ["light", "Light"],
  ["dark", "Dark"],
  ["auto", "As this device"],
];

function AccountMenu({ user }: { user: Schemas["User"] }) {
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const signOut = api.useMutation("delete", "/api/session", {
    onSuccess: forgetSession,
    onError: notifyFailure("You are still signed in."),
  });
  return (
    <Menu position="top-start" width={200}>
      <Menu.Target>
        <UnstyledButton>
          <IconUserCircle size={22} stroke={1.5} />
          Account
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>Appearance</Menu.Label>
        {SCHEMES.map(([scheme, label]) => (
          <Menu.Item
            key={scheme}
            onClick={() => setColorScheme(scheme)}
            rightSection={scheme === colorScheme && <IconCheck size={14} />}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Label>Signed in as {user.name}</Menu.Label>
        <Menu.Item rightSection={<IconLogout size={14} />} onClick={() => signOut.mutate({})}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

/** A rail at the side, or on a phone a row at the bottom. */
export function Navigation({ user }: { user: Schemas["User"] }) {
  return (
    <nav className={classes.navigation}>
      {SECTIONS.map(({ to, label, Icon }) => (
        <NavLink key={to} to={to}>
          <Icon size={22} stroke={1.5} />
          {label}
        </NavLink>
      ))}
      <AccountMenu user={user} />
    </nav>
  );
}
