import { createContext, use, useEffect, useMemo, useState, type ReactNode } from "react";
import { api, refresh, type Schemas } from "../api/client";
import { Loaded } from "../ui/feedback";
import { LiveLink, pause } from "./LiveLink";
import { usePolled } from "./usePolled";

const POLL_MS = 1000;
const LOST_AFTER_MS = 3000;
const REFRESH_GAP_MS = 200;
const NO_LINK = "There is no link to the server.";
const CHOICE = "pegwise-cell";

const ChoiceContext = createContext<{ cells: Schemas["Cell"][]; choose: (id: string) => void } | null>(null);
const CellContext = createContext<{ cell: Schemas["Cell"]; lost: boolean } | null>(null);
const LinkContext = createContext<LiveLink | null>(null);
const HeardContext = createContext(0);

/** The cell on screen. `lost` says that this is only its last known state. */
export const useCell = () => use(CellContext)!;
/** All cells, and the way to put another on screen. */
export const useCells = () => use(ChoiceContext)!;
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
  // Read once: a choice in another tab must not change which cell this tab's Stop is for.
  const [id, setId] = useState(() => sessionStorage.getItem(CHOICE) ?? localStorage.getItem(CHOICE));
  const all = cells.data ?? [];
  const shown = all.find((cell) => cell.id === id) ?? all.find((cell) => !cell.simulated) ?? all[0];
  if (shown && shown.id !== id) setId(shown.id);
  const choose = (chosen: string) => {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(CHOICE, chosen);
    setId(chosen);
  };
  return (
    <Loaded query={{ data: shown, error: cells.error }}>
      {(cell) => (
        <ChoiceContext value={{ cells: all, choose }}>
          <Connected key={cell.id} cell={cell} heardMs={heardMs}>
            {children}
          </Connected>
        </ChoiceContext>
      )}
    </Loaded>
  );
}
