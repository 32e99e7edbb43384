import { ImportPage } from "../recipes/ImportPage";
import { RecipePage } from "../recipes/RecipePage";
import { ReplayPage } from "../replay/ReplayPage";
import { TrialPage } from "../replay/TrialPage";
import { ReportPage } from "./ReportPage";
import { ResultPage } from "./ResultPage";
import { ResultsPage } from "./ResultsPage";
import { StoragePage } from "./StoragePage";

export const resultPages = [
  { path: "/recipes/:recipeId", Component: RecipePage },
  { path: "/parts/import", Component: ImportPage },
  { path: "/parts/:partId/report", Component: ReportPage },
  { path: "/results/storage", Component: StoragePage },
  { path: "/results", Component: ResultsPage },
  { path: "/results/:partId/:lightingId/:skill", Component: ResultPage },
  { path: "/trials/:trialId", Component: TrialPage },
  { path: "/demonstrations/:demonstrationId", Component: ReplayPage },
  { path: "/jobs/:jobId/files/:name", Component: ReplayPage },
];
