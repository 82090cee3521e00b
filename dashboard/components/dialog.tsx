/** The dialog that every action is confirmed in, and the button that opens it. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, type Preview, type Prompt, prompt } from "../state/feedback.ts";
import { withLabel } from "../state/form.ts";
import { type Query, route } from "../state/route.ts";
import { canChange } from "../state/session.ts";
import { usePreview, useRun, type Work } from "../state/work.ts";
import { Progress } from "./states.tsx";

interface ActionButtonProps {
  /** It is given the page's filters as they are at the click, with what was typed just before. */
  opens(filters: Query): Prompt;
  class?: string;
  /** Tells apart buttons that have the same text, such as those of a table's rows. */
  "aria-label"?: string;
  children: string;
}

/** Every change starts at one of these, and a key that only reads is shown none of them. */
export function ActionButton({ opens, ...rest }: ActionButtonProps): JSX.Element | null {
  if (!canChange.value) return null;
  return <button type="button" onClick={() => ask(opens(route.value.query))} {...rest} />;
}

export function Dialog({ title, body, action }: Prompt): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [fields, setFields] = useState<FormData>();
  const { preview, ...previewing } = usePreview(action, fields);
  const run = useRun();
  const isRunning = run.progress !== undefined;
  const isReady = !isRunning && (!action?.preview || preview?.isPossible === true);
  const error = previewing.error ?? run.error;
  const close = (): void => dialog.current?.close();
  const readFields = (): void =>
    setFields(form.current?.checkValidity() ? new FormData(form.current) : undefined);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // Work that failed may have done a part, so what is left is counted again.
  useLayoutEffect(() => {
    if (!isRunning) readFields();
  }, [isRunning]);

  function onInput(): void {
    setFields(undefined);
    // A choice may add or remove fields, so they are read once it has been drawn.
    setTimeout(readFields);
  }

  function confirm(event: Event): void {
    event.preventDefault();
    if (!action || !isReady || !form.current?.reportValidity()) return;
    void run.start(action, new FormData(form.current));
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="dialog-title"
      onClose={() => {
        prompt.value = null;
      }}
    >
      <form ref={form} onInput={onInput} onSubmit={(event) => event.preventDefault()}>
        <h2 id="dialog-title">{title}</h2>
        {body}
        <div class="outlook" role="status">
          {isRunning ? <Outlook {...run} /> : <Outlook {...previewing} preview={preview} />}
        </div>
        {error && (
          <p class="callout bad" role="alert">
            {withLabel(error, form.current)}
          </p>
        )}
        <footer>
          <button
            type="button"
            aria-disabled={run.isStopping}
            onClick={isRunning ? run.stop : close}
          >
            {isRunning ? stopLabel(run.isStopping) : action ? "Go back" : "Done"}
          </button>
          {action && (
            <button
              // Enter in a field must not confirm a preview that has not been read.
              type={action.preview ? "button" : "submit"}
              class={action.destructive ? "danger" : "primary"}
              aria-disabled={!isReady}
              onClick={confirm}
            >
              {action.label}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

function stopLabel(isStopping: boolean): string {
  return isStopping ? "Stopping…" : "Stop";
}

function Outlook(props: Work & { preview?: Preview | undefined }): JSX.Element | null {
  const { progress, preview } = props;
  if (progress !== undefined) return <Progress>{progress || "One moment…"}</Progress>;
  if (!preview) return null;
  return <div class={`callout ${preview.isPossible ? "busy" : "quiet"}`}>{preview.says}</div>;
}
