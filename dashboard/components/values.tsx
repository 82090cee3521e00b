/** Single values: statuses, times, ids and text to copy. */

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { DeliverySummary } from "../../client/core/wire.ts";
import { formatDate, formatRelative, label } from "../format.ts";
import { announce } from "../state/feedback.ts";
import { POLL_MS } from "../state/resource.ts";
import { recordHref, type Section } from "../state/route.ts";
import { canChange } from "../state/session.ts";

export type Tone = "good" | "busy" | "warn" | "bad" | "quiet";

const TONES: Record<string, Tone> = {
  active: "good",
  accepted: "good",
  resumed: "good",
  succeeded: "good",
  pending: "busy",
  processing: "busy",
  waiting: "busy",
  timed_out: "warn",
  unmatched: "warn",
  failed: "bad",
};
/** Ids of one endpoint share their start, so a shortened id keeps its end. */
const ID_TAIL = 8;

const tick = signal(0);
setInterval(() => tick.value++, POLL_MS);

export function Badge({ tone, children }: { tone: Tone; children: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Status({ value }: { value: string }): JSX.Element {
  return <Badge tone={TONES[value] ?? "quiet"}>{label(value)}</Badge>;
}

export function None(): JSX.Element {
  return <span class="muted">–</span>;
}

export function Time({ at }: { at: string }): JSX.Element {
  // Reading the tick redraws this as time passes.
  void tick.value;
  return (
    <time dateTime={at} title={formatDate(at)}>
      {formatRelative(at, Date.now())}
    </time>
  );
}

export function FullTime({ at }: { at: string }): JSX.Element {
  return (
    <>
      {formatDate(at)}{" "}
      <span class="muted">
        <Time at={at} />
      </span>
    </>
  );
}

export function IdLink({ section, id }: { section: Section; id: string }): JSX.Element {
  return (
    <a class="id" href={recordHref(section, id)} title={id}>
      {id.slice(0, id.indexOf("_") + 1)}…{id.slice(-ID_TAIL)}
    </a>
  );
}

export function IdLinks({ section, ids }: { section: Section; ids: string[] }): JSX.Element {
  return (
    <ul class="ids">
      {ids.map((id) => (
        <li key={id}>
          <IdLink section={section} id={id} />
        </li>
      ))}
    </ul>
  );
}

export function EndpointLink({ to }: { to: { declaredId: string } | null }): JSX.Element {
  return to ? <a href={recordHref("endpoints", to.declaredId)}>{to.declaredId}</a> : <None />;
}

/** A delivery names its endpoint even once that has been deleted, and so has no page. */
export function DeliveryEndpoint({ of }: { of: DeliverySummary }): JSX.Element {
  if (of.endpoint) return <EndpointLink to={of.endpoint} />;
  return <span class="muted">{of.declaredId} (deleted)</span>;
}

export function Tags({ tags }: { tags: string[] }): JSX.Element {
  if (tags.length === 0) return <None />;
  return (
    <span class="tags">
      {tags.map((tag) => (
        <span key={tag}>{tag}</span>
      ))}
    </span>
  );
}

export function CopyButton({ text, what }: { text: string; what: string }): JSX.Element {
  // The button says so itself, since a notice is hidden behind an open dialog.
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      announce(`Copied the ${what}.`);
    } catch {
      announce(`The browser refused to copy the ${what}.`);
    }
  }
  return (
    <button
      type="button"
      class="small"
      aria-label={`Copy ${what}`}
      onClick={copy}
      onBlur={() => setCopied(false)}
    >
      {copied ? "Copied" : "Copy"}
    </button>
  );
}

export function Copyable({ text, what }: { text: string; what: string }): JSX.Element {
  return (
    <div class="copyable">
      <code>{text}</code>
      <CopyButton text={text} what={what} />
    </div>
  );
}

/** A URL that lets its holder send events, which a key that only reads is not given. */
export function SecretUrl({ url }: { url: string }): JSX.Element {
  if (canChange.value) return <Copyable text={url} what="URL" />;
  return <p class="muted">The URL is hidden from this key.</p>;
}

/** Wraps at its dots. */
export function Path({ text }: { text: string }): JSX.Element {
  return <>{text.split(/(?=\.)/).flatMap((part) => [part, <wbr />])}</>;
}
