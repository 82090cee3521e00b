/** What shows in place of data: loading, empty and failed. */

import type { ComponentChildren, JSX } from "preact";
import { isNotFound, type Resource, refresh } from "../state/resource.ts";
import { listHref } from "../state/route.ts";

interface LoadedProps<T> {
  from: Resource<T>;
  children(data: T): ComponentChildren;
}

export function Loaded<T>({ from, children }: LoadedProps<T>): JSX.Element {
  const { data, error, progress } = from;
  if (progress) {
    return (
      <div class="note" role="status">
        <Progress>{progress}</Progress>
      </div>
    );
  }
  if (data === undefined) return error ? <Failure error={error} /> : <Loading />;
  return (
    <>
      {error && (
        <p class="callout warn stale" role="alert">
          <strong>This may be out of date.</strong> {error.message}
        </p>
      )}
      {children(data)}
    </>
  );
}

export function Empty(props: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading(): JSX.Element {
  return (
    <div class="loading" role="progressbar" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

function Failure({ error }: { error: Error }): JSX.Element {
  return (
    <div class="empty" role="alert">
      <h2>{isNotFound(error) ? "Not found" : "This could not be loaded"}</h2>
      <p>{error.message}</p>
      <button type="button" onClick={refresh}>
        Try again
      </button>
    </div>
  );
}

/** Work that is under way, and how far it has come. */
export function Progress({ children }: { children: string }): JSX.Element {
  return <p class="progress">{children}</p>;
}

/** Stands in for a whole page. */
export function DeadEnd({ title, detail }: { title: string; detail: string }): JSX.Element {
  return (
    <Empty title={title}>
      <p>{detail}</p>
      <a href={listHref("endpoints")}>Go to Endpoints</a>
    </Empty>
  );
}
