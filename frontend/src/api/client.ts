import { QueryClient } from "@tanstack/react-query";
import createFetchClient from "openapi-fetch";
import createQueryHooks from "openapi-react-query";
import type { components, paths } from "./schema";

/** openapi-fetch types a tuple in an answer as a plain array. */
type Answered<T> = T extends (infer Item)[]
  ? Answered<Item>[]
  : T extends object
    ? { [Key in keyof T]: Answered<T[Key]> }
    : T;

export type Schemas = Answered<components["schemas"]>;

/** The server's refusal, or with status 0, no answer at all. `message` is fit for an operator. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly fields: Record<string, string> = {},
  ) {
    super(message);
  }
}

export const fieldErrors = (error: unknown) => (error instanceof ApiError ? error.fields : {});
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export const queries = new QueryClient({
  // By default requests wait while the browser believes itself offline, as it may on a plant's network,
  // and are sent later. A Stop must go at once, and a Run never late.
  defaultOptions: { queries: { networkMode: "always", retry: false }, mutations: { networkMode: "always" } },
});

export const http = createFetchClient<paths>();
export const api = createQueryHooks(http);

export const refresh = () => queries.invalidateQueries();
export const forgetSession = () => void queries.setQueryData(["get", "/api/session"], null);

http.use({
  async onResponse({ response }) {
    if (response.ok) return;
    if (response.status === 401) forgetSession();
    const problem: Schemas["Problem"] = await response
      .json()
      .catch(() => ({ detail: `The server answered with status ${response.status}.` }));
    throw new ApiError(problem.detail, response.status, problem.fields);
  },
  onError: () => new ApiError("The server cannot be reached. Check that Pegwise is running.", 0),
});

/** For lists that come newest first, in pages. */
export const PAGED = {
  pageParamName: "before",
  initialPageParam: null,
  getNextPageParam: (page: { next: number | null }) => page.next,
};
