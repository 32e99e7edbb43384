import { Commanding } from "../control/control";
import { PartSetupPage } from "./PartSetupPage";
import { PiecesPage } from "./PiecesPage";
import { ProductionPage } from "./ProductionPage";

export const productionPages = [
  {
    Component: Commanding,
    children: [
      { path: "/production", Component: ProductionPage },
      { path: "/production/:partId/setup", Component: PartSetupPage },
    ],
  },
  { path: "/production/pieces", Component: PiecesPage },
];
