import type { RouteObject } from "react-router";

export const setupPages: RouteObject[] = [];
