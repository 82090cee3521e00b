/** Data that keeps itself fresh while its page is on screen. */

import { useEffect, useState } from "preact/hooks";
import { ApiError } from "../../client/core/errors.ts";
import type { Report } from "./feedback.ts";
import type { Query } from "./route.ts";
import { request } from "./session.ts";

export const POLL_MS = 5_000;
/** For answers that take a search. */
export const SLOW_POLL_MS = 20_000;
/** Each further run of this many requests adds one pause, so a long read is repeated less often. */
const REQUESTS_PER_PAUSE = 5;

export interface Resource<T> {
  /** The last good answer. It outlives a failed refresh, unless the record is gone. */
  data?: T | undefined;
  error?: Error | undefined;
  /** How far a first read that takes several requests has come. */
  progress?: string;
}

const pollers = new Set<() => void>();

/** Reloads everything on screen now. */
export function refresh(): void {
  for (const poll of pollers) poll();
}

document.addEventListener("visibilitychange", refresh);

/** Calls `load` now and then repeatedly. `key` names what it loads: a new key starts afresh. */
export function useResource<T>(
  key: string,
  load: (report: Report) => Promise<T>,
  pauseMs: (data: T) => number = () => POLL_MS,
): Resource<T> {
  const [state, setState] = useState<Resource<T> & { key?: string }>({});
  useEffect(() => keepFresh(load, pauseMs, (next) => setState({ ...next, key })), [key]);
  return state.key === key ? state : {};
}

export function useGet<T>(path: string, query: Query = {}, pauseMs = POLL_MS): Resource<T> {
  return useResource(
    JSON.stringify([path, query]),
    () => request<T>("GET", path, { query }),
    () => pauseMs,
  );
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

function keepFresh<T>(
  load: (report: Report) => Promise<T>,
  pauseMs: (data: T) => number,
  publish: (resource: Resource<T>) => void,
): () => void {
  let data: T | undefined;
  let timer: number | undefined;
  // Only the newest request may publish, so a slow answer cannot undo what an action changed.
  let newest = 0;

  async function poll(): Promise<void> {
    clearTimeout(timer);
    const mine = ++newest;
    if (document.hidden) return;
    let requests = 0;
    const report = (progress: string): void => {
      if (mine !== newest) throw new Error("Nobody is waiting for this read any more.");
      requests++;
      if (data === undefined) publish({ progress });
    };
    const next: Resource<T> = await load(report).then(
      (loaded) => ({ data: loaded }),
      (error: Error) => ({ data: isNotFound(error) ? undefined : data, error }),
    );
    if (mine !== newest) return;
    data = next.data;
    publish(next);
    const pauses = 1 + Math.floor(requests / REQUESTS_PER_PAUSE);
    timer = window.setTimeout(poll, pauses * (data === undefined ? POLL_MS : pauseMs(data)));
  }

  pollers.add(poll);
  void poll();
  return () => {
    newest++;
    clearTimeout(timer);
    pollers.delete(poll);
  };
}
