import { IconMapOff } from "@tabler/icons-react";
import { createBrowserRouter, useRouteError } from "react-router";
import { JobPage } from "./features/jobs/JobPage";
import { JobsPage } from "./features/jobs/JobsPage";
import { TrainPage } from "./features/jobs/TrainPage";
import { LightingsPage } from "./features/lightings/LightingsPage";
import { OperatePage } from "./features/operate/OperatePage";
import { EditPartPage, NewPartPage } from "./features/parts/PartForm";
import { PartPage } from "./features/parts/PartPage";
import { PartsPage } from "./features/parts/PartsPage";
import { resultPages } from "./features/results/routes";
import { setupPages } from "./features/setup/routes";
import { GuidePage } from "./features/touch/GuidePage";
import { Shell } from "./shell/Shell";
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

const pages = [
  { path: "/", Component: OperatePage },
  { path: "/parts", Component: PartsPage },
  { path: "/parts/new", Component: NewPartPage },
  { path: "/parts/:partId", Component: PartPage },
  { path: "/parts/:partId/edit", Component: EditPartPage },
  { path: "/parts/:partId/touch/:lightingId", Component: GuidePage },
  { path: "/lightings", Component: LightingsPage },
  { path: "/jobs", Component: JobsPage },
  { path: "/jobs/train", Component: TrainPage },
  { path: "/jobs/:jobId", Component: JobPage },
  ...resultPages,
  ...setupPages,
  { path: "*", Component: NoPage },
];

// The error boundary lies inside the shell, so that a broken page does not take Stop with it.
export const router = createBrowserRouter([
  { Component: Shell, children: [{ ErrorBoundary: PageFault, children: pages }] },
]);
