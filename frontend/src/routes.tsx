import { IconMapOff } from "@tabler/icons-react";
import { createBrowserRouter, Outlet, useRouteError } from "react-router";
import { AccountPage } from "./features/account/AccountPage";
import { AdminPage } from "./features/admin/AdminPage";
import { AuditPage } from "./features/admin/AuditPage";
import { WorkersPage } from "./features/admin/WorkersPage";
import { AlarmsPage } from "./features/alarms/AlarmsPage";
import { CellPage } from "./features/cell/CellPage";
import { Commanding } from "./features/control/control";
import { JobPage } from "./features/jobs/JobPage";
import { JobsPage } from "./features/jobs/JobsPage";
import { TrainPage } from "./features/jobs/TrainPage";
import { LightingsPage } from "./features/lightings/LightingsPage";
import { OperatePage } from "./features/operate/OperatePage";
import { OverviewPage } from "./features/overview/OverviewPage";
import { CadFilesPage, CadPage } from "./features/parts/CadPage";
import { EditPartPage, NewPartPage } from "./features/parts/PartForm";
import { PartPage } from "./features/parts/PartPage";
import { PartsPage } from "./features/parts/PartsPage";
import { productionPages } from "./features/production/routes";
import { resultPages } from "./features/results/routes";
import { setupPages } from "./features/setup/routes";
import { GuidePage } from "./features/touch/GuidePage";
import { useRole, type Role } from "./shell/role";
import { Shell } from "./shell/Shell";
import { Join } from "./shell/SignIn";
import { Refuse } from "./ui/controls";
import { Empty, Problem } from "./ui/feedback";

function PageFault() {
  return <Problem error={`This page could not be drawn (${useRouteError()}). Reload it.`} />;
}

function NoPage() {
  return (
    <Empty icon={IconMapOff} title="No such page" next={{ to: "/", label: "Go to Operate" }}>
      Check the address.
    </Empty>
  );
}

/** Anyone may look at the pages inside, and their buttons say why they are not for a lower role. */
function For({ needed }: { needed: Role }) {
  return (
    <Refuse because={useRole(needed)}>
      <Outlet />
    </Refuse>
  );
}

const pages = [
  {
    Component: Commanding,
    children: [
      { path: "/", Component: OperatePage },
      { path: "/parts/:partId/touch/:lightingId", Component: GuidePage },
    ],
  },
  {
    element: <For needed="operator" />,
    children: [
      { path: "/parts/new", Component: NewPartPage },
      { path: "/parts/cad", Component: CadFilesPage },
      { path: "/parts/cad/:jobId", Component: CadPage },
      { path: "/parts/:partId/edit", Component: EditPartPage },
      { path: "/lightings", Component: LightingsPage },
      { path: "/jobs/:jobId", Component: JobPage },
    ],
  },
  { element: <For needed="engineer" />, children: [{ path: "/jobs/train", Component: TrainPage }] },
  { path: "/overview", Component: OverviewPage },
  { path: "/cell", Component: CellPage },
  { path: "/alarms", Component: AlarmsPage },
  { path: "/parts", Component: PartsPage },
  { path: "/parts/:partId", Component: PartPage },
  { path: "/jobs", Component: JobsPage },
  { path: "/account", Component: AccountPage },
  { path: "/audit", Component: AuditPage },
  { path: "/admin/workers", Component: WorkersPage },
  { path: "/admin", Component: AdminPage },
  ...productionPages,
  ...resultPages,
  ...setupPages,
  { path: "*", Component: NoPage },
];

// The error boundary lies inside the shell, so that a broken page does not take Stop with it.
export const router = createBrowserRouter([
  { path: "/join", Component: Join },
  { Component: Shell, children: [{ ErrorBoundary: PageFault, children: pages }] },
]);
