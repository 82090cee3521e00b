/** A search over all endpoints. It takes many requests, so it can be stopped and taken up again. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SearchHit } from "../../client/core/records.ts";
import type { Page } from "../../client/core/wire.ts";
import { actionCount } from "./feedback.ts";
import { type Query, route } from "./route.ts";
import { apiKey, request } from "./session.ts";

/** It pauses by itself once it has found this many more. */
const HITS_PER_RUN = 50;

interface Findings {
  hits: SearchHit[];
  /** How many pages have been read. */
  pages: number;
  /** Where it goes on. */
  next?: string | undefined;
  state: "running" | "paused" | "done";
  error?: Error | undefined;
}

export interface Search extends Findings {
  stop(): void;
  goOn(): void;
}

const NOTHING_YET: Findings = { hits: [], pages: 0, state: "running" };

/** The latest search, so that going back to it from one of its hits does not repeat it. */
let kept: { key: string; findings: Findings } | undefined;
apiKey.subscribe(() => {
  kept = undefined;
});

export function useSearch(query: Query): Search {
  const key = JSON.stringify([query, actionCount.value]);
  const [findings, setFindings] = useState(NOTHING_YET);
  const running = useRef<AbortController>(undefined);

  function publish(next: Findings): void {
    kept = { key, findings: next };
    setFindings(next);
  }

  function run(from: Findings): void {
    running.current = new AbortController();
    void search(query, from, running.current.signal, publish);
  }

  useLayoutEffect(() => {
    const from = route.value.isReturn && kept?.key === key ? kept.findings : NOTHING_YET;
    if (from.state === "running") run(from);
    else publish(from);
    return () => running.current?.abort();
  }, [key, route.value]);

  return {
    ...findings,
    goOn: () => run(findings),
    stop() {
      running.current?.abort();
      publish({ ...findings, state: "paused" });
    },
  };
}

async function search(
  query: Query,
  from: Findings,
  signal: AbortSignal,
  publish: (findings: Findings) => void,
): Promise<void> {
  let found: Findings = { ...from, state: "running", error: undefined };
  while (!signal.aborted) {
    publish(found);
    if (found.state !== "running") return;
    try {
      const { data, pagination } = await request<Page<SearchHit>>("GET", "/search", {
        query: { ...query, "page[after]": found.next },
      });
      const hits = [...found.hits, ...data];
      const hasEnough = hits.length - from.hits.length >= HITS_PER_RUN;
      const state = !pagination.next ? "done" : hasEnough ? "paused" : "running";
      found = { hits, pages: found.pages + 1, next: pagination.next, state };
    } catch (error) {
      found = { ...found, state: "paused", error: error as Error };
    }
  }
}
