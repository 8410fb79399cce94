import { useCallback, useEffect, useState } from "preact/hooks";
import type { FerryError } from "../../lib/base/error.js";
import { failureOf } from "../api.js";

type Load<T> = (signal: AbortSignal) => Promise<T>;

export interface Loaded<T> {
  /** The last answer. It stays while `error` says that a later try failed. */
  readonly value?: T | undefined;
  readonly error?: FerryError | undefined;
  reload(): void;
}

interface Answer<T> extends Omit<Loaded<T>, "reload"> {
  readonly of: Load<T>;
}

/** Calls `load` whenever it changes, so wrap it in `useCallback`. With `everyMs` it repeats while the tab is in view. */
export function useLoad<T>(load: Load<T>, everyMs?: number): Loaded<T> {
  const [answer, setAnswer] = useState<Answer<T>>();
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    let timer: number | undefined;
    const ask = async (): Promise<void> => {
      const next = await load(signal).then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error: failureOf(error) }),
      );
      if (signal.aborted) return;
      setAnswer((last) => ({ ...(last?.of === load && last), ...next, of: load }));
      if (everyMs !== undefined) timer = window.setTimeout(askInView, everyMs);
    };
    const askInView = (): void => {
      if (document.hidden) document.addEventListener("visibilitychange", askInView, { once: true, signal });
      else void ask();
    };
    void ask();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [load, everyMs, reloads]);
  const reload = useCallback(() => setReloads((count) => count + 1), []);
  return { ...(answer?.of === load && answer), reload };
}
