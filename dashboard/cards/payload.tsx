import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Card } from "../components/layout.tsx";
import { CopyButton } from "../components/values.tsx";
import { formatBytes } from "../format.ts";
import { layOut } from "../json-text.ts";

/** Holds nearly every real event whole, and is drawn in a moment. */
const SHOWN_CHARACTERS = 40_000;

interface PayloadProps {
  title: string;
  json: string;
  /** The download's name, without its extension. */
  fileName: string;
}

export function Payload({ title, json, fileName }: PayloadProps): JSX.Element {
  const file = useMemo(() => new Blob([json], { type: "application/json" }), [json]);
  const body = useMemo(() => highlighted(json), [json]);
  const aside = (
    <>
      <span class="muted">{formatBytes(file.size)}</span>
      <CopyButton text={json} what={title.toLowerCase()} />
      <button
        type="button"
        class="small"
        aria-label={`Download ${title.toLowerCase()}`}
        onClick={() => download(file, `${fileName}.json`)}
      >
        Download
      </button>
    </>
  );
  return (
    <Card title={title} aside={aside}>
      {body}
    </Card>
  );
}

function highlighted(json: string): JSX.Element {
  const { pieces, complete } = layOut(json, SHOWN_CHARACTERS);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre class="payload" tabIndex={0}>
        {pieces.map(({ kind, text }) =>
          kind === "punctuation" ? text : <span class={kind}>{text}</span>,
        )}
      </pre>
      {!complete && <p class="note">Only the start is shown. Copy and Download give all of it.</p>}
    </>
  );
}

function download(file: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
