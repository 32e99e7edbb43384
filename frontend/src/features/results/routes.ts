import { RecipePage } from "../recipes/RecipePage";
import { ReplayPage } from "../replay/ReplayPage";
import { ResultPage } from "./ResultPage";
import { ResultsPage } from "./ResultsPage";

export const resultPages = [
  { path: "/recipes/:recipeId", Component: RecipePage },
  { path: "/results", Component: ResultsPage },
  { path: "/results/:partId/:lightingId/:skill", Component: ResultPage },
  { path: "/trials/:trialId", Component: ReplayPage },
  { path: "/demonstrations/:demonstrationId", Component: ReplayPage },
  { path: "/jobs/:jobId/files/:name", Component: ReplayPage },
];
