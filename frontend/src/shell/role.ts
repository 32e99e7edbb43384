import { api, type Schemas } from "../api/client";

export type Role = Schemas["User"]["role"];

/** Each may do all that the ones before it may. */
export const ROLES: Role[] = ["viewer", "operator", "engineer", "admin"];

export const hasRole = (role: Role, needed: Role) => ROLES.indexOf(role) >= ROLES.indexOf(needed);

/** Whoever is signed in. The shell has loaded this before any page is drawn. */
export const useUser = () => api.useQuery("get", "/api/session", undefined, { refetchOnMount: false }).data;

/** Undefined if the user has this role or a higher one, and else the reason for a disabled button. */
export function useRole(needed: Role): string | undefined {
  const role = useUser()?.role ?? "viewer";
  if (hasRole(role, needed)) return undefined;
  return `This needs the ${needed} role, and you have the ${role} role. An admin can change that.`;
}
