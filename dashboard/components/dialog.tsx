import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { announce, type Prompt, prompt } from "../state/feedback.ts";
import { refresh } from "../state/resource.ts";

export function Dialog({ title, body, action }: Prompt): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const [progress, setProgress] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(form: HTMLFormElement): Promise<void> {
    if (!action || busy) return;
    setBusy(true);
    setProgress("");
    try {
      const outcome = await action.run(new FormData(form), setProgress);
      if (typeof outcome === "string") {
        dialog.current?.close();
        announce(outcome);
      } else {
        prompt.value = outcome;
      }
    } catch (failure) {
      const { message } = failure as Error;
      // The user may have closed the dialog while the request was under way.
      if (dialog.current?.open) setError(message);
      else announce(message);
    }
    setBusy(false);
    refresh();
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="dialog-title"
      onClose={() => {
        prompt.value = null;
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        <h2 id="dialog-title">{title}</h2>
        {body}
        {progress && <p role="status">{progress}</p>}
        {error && (
          <p class="callout bad" role="alert">
            {error}
          </p>
        )}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            {action ? "Go back" : "Done"}
          </button>
          {action && (
            <button
              type="submit"
              class={action.destructive ? "danger" : "primary"}
              aria-disabled={busy}
            >
              {action.label}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}
