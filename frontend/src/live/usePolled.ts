import { useCallback, useSyncExternalStore } from "react";

/** A value from outside React, read every `everyMs`. The component renders only when it differs. */
export function usePolled<T extends string | number | boolean | null>(read: () => T, everyMs: number): T {
  const subscribe = useCallback(
    (check: () => void) => {
      const timer = setInterval(check, everyMs);
      return () => clearInterval(timer);
    },
    [everyMs],
  );
  return useSyncExternalStore(subscribe, read);
}
