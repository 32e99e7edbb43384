import type { RouteObject } from "react-router";
import { NewCellPage, SetupPage } from "./SetupPage";

export const setupPages: RouteObject[] = [
  { path: "/setup", Component: SetupPage },
  { path: "/setup/new", Component: NewCellPage },
];
