import { Box, Menu, UnstyledButton, useMantineColorScheme, type MantineColorScheme } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import {
  IconActivity,
  IconBell,
  IconBuildingFactory2,
  IconBulb,
  IconCheck,
  IconCylinder,
  IconHeartbeat,
  IconHistory,
  IconLayoutDashboard,
  IconListDetails,
  IconLogout,
  IconRobot,
  IconTable,
  IconUserCircle,
  IconUsers,
  type Icon,
} from "@tabler/icons-react";
import { Link, NavLink } from "react-router";
import { api, forgetSession, type Schemas } from "../api/client";
import { useOpenAlarms } from "../features/alarms/open";
import { notifyFailure } from "../ui/feedback";
import { hasRole, type Role } from "./role";
import classes from "./shell.module.css";

/** A phone's row has room for those marked, and its menu holds the rest. */
const SECTIONS: { to: string; label: string; Icon: Icon; phone?: true; role?: Role }[] = [
  { to: "/", label: "Operate", Icon: IconActivity, phone: true },
  { to: "/production", label: "Production", Icon: IconBuildingFactory2 },
  { to: "/overview", label: "Overview", Icon: IconLayoutDashboard, phone: true },
  { to: "/alarms", label: "Alarms", Icon: IconBell, phone: true },
  { to: "/parts", label: "Parts", Icon: IconCylinder, phone: true },
  { to: "/lightings", label: "Lightings", Icon: IconBulb },
  { to: "/jobs", label: "Jobs", Icon: IconListDetails },
  { to: "/results", label: "Results", Icon: IconTable, phone: true },
  { to: "/cell", label: "Cell", Icon: IconHeartbeat },
  { to: "/setup", label: "Set-up", Icon: IconRobot, role: "engineer" },
  { to: "/audit", label: "Audit log", Icon: IconHistory, role: "engineer" },
  { to: "/admin", label: "Admin", Icon: IconUsers, role: "admin" },
];

const sectionsFor = (user: Schemas["User"]) =>
  SECTIONS.filter(({ role }) => hasRole(user.role, role ?? "viewer"));

const SCHEMES: [MantineColorScheme, string][] = [
  ["light", "Light"],
  ["dark", "Dark"],
  ["auto", "As this device"],
];

function AccountMenu({ user }: { user: Schemas["User"] }) {
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const narrow = useMediaQuery("(width < 48em)");
  const signOut = api.useMutation("delete", "/api/session", {
    onSuccess: forgetSession,
    onError: notifyFailure("You are still signed in."),
  });
  return (
    <Menu position="top-start" width={220} withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <UnstyledButton>
          <IconUserCircle size={22} stroke={1.5} />
          <Box visibleFrom="sm">Account</Box>
          <Box hiddenFrom="sm">More</Box>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown mah="calc(100dvh - 130px)" style={{ overflowY: "auto" }}>
        {narrow &&
          sectionsFor(user).map(
            ({ to, label, Icon, phone }) =>
              !phone && (
                <Menu.Item key={to} component={Link} to={to} leftSection={<Icon size={18} stroke={1.5} />}>
                  {label}
                </Menu.Item>
              ),
          )}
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
        <Menu.Item component={Link} to="/account">
          Your account
        </Menu.Item>
        <Menu.Item rightSection={<IconLogout size={14} />} onClick={() => signOut.mutate({})}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

/** A rail at the side, or on a phone a row at the bottom. */
export function Navigation({ user }: { user: Schemas["User"] }) {
  const alarms = useOpenAlarms().data?.items.length;
  return (
    <nav className={classes.navigation}>
      {sectionsFor(user).map(({ to, label, Icon, phone }) => (
        <NavLink key={to} to={to} data-phone={phone}>
          <Icon size={22} stroke={1.5} />
          {label}
          {to === "/alarms" && !!alarms && (
            <span className={classes.count} aria-hidden>
              {alarms}
            </span>
          )}
        </NavLink>
      ))}
      <AccountMenu user={user} />
    </nav>
  );
}
