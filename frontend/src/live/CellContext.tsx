import { createContext, use, useEffect, useMemo, type ReactNode } from "react";
import { api, refresh, type Schemas } from "../api/client";
import { Loaded } from "../ui/feedback";
import { LiveLink, pause } from "./LiveLink";
import { usePolled } from "./usePolled";

const POLL_MS = 1000;
const LOST_AFTER_MS = 3000;
const REFRESH_GAP_MS = 200;
const NO_LINK = "There is no link to the server.";

const CellContext = createContext<{ cell: Schemas["Cell"]; lost: boolean } | null>(null);
const LinkContext = createContext<LiveLink | null>(null);
const HeardContext = createContext(0);

/** The cell on screen. `lost` says that this is only its last known state. */
export const useCell = () => use(CellContext)!;
export const useLiveLink = () => use(LinkContext)!;
/** When the server last answered, on the clock of `Date.now()`. */
export const useLastHeard = () => use(HeardContext);

/** Why a cell's action cannot be taken now, or null. */
export function useRefusal(action: Schemas["Action"]): string | null {
  return useCell().lost ? NO_LINK : action.reason;
}

function Connected({
  cell,
  heardMs,
  children,
}: {
  cell: Schemas["Cell"];
  heardMs: number;
  children: ReactNode;
}) {
  const link = useMemo(() => new LiveLink(cell.id), [cell.id]);
  const lost = usePolled(() => Date.now() - heardMs > LOST_AFTER_MS, 500);
  const state = useMemo(() => ({ cell, lost }), [cell, lost]);
  useEffect(() => link.connect(refresh), [link]);
  useEffect(() => link.watch("changed", () => refresh().then(() => pause(REFRESH_GAP_MS))), [link]);
  return (
    <LinkContext value={link}>
      <HeardContext value={heardMs}>
        <CellContext value={state}>{children}</CellContext>
      </HeardContext>
    </LinkContext>
  );
}

export function CellProvider({ children }: { children: ReactNode }) {
  const cells = api.useQuery("get", "/api/cells", undefined, { refetchInterval: POLL_MS });
  const heardMs = cells.dataUpdatedAt;
  return (
    <Loaded query={{ data: cells.data?.[0], error: cells.error }}>
      {(cell) => (
        <Connected cell={cell} heardMs={heardMs}>
          {children}
        </Connected>
      )}
    </Loaded>
  );
}
