/** A dialog's work: the preview that follows its fields, and the action, which can be stopped. */

import { useEffect, useRef, useState } from "preact/hooks";
import { type Action, actionCount, announce, ask, type Preview, prompt } from "./feedback.ts";
import { refresh } from "./resource.ts";

/** Long enough for the next key of a word, and too short to be waited for. */
export const TYPING_PAUSE_MS = 300;

export interface Work {
  /** Present while it is under way. */
  progress?: string;
  error?: string;
}

/** Previews the action, afresh for each new `fields`. There are none while a form is incomplete. */
export function usePreview(
  action: Action | undefined,
  fields: FormData | undefined,
): Work & { preview?: Preview } {
  const [state, setState] = useState<Work & { preview?: Preview; of?: FormData }>({});
  const isFirst = useRef(true);
  useEffect(() => {
    const load = action?.preview;
    if (!load || !fields) return;
    let isStale = false;
    const publish = (next: typeof state): void => {
      if (!isStale) setState({ ...next, of: fields });
    };
    const report = (progress: string): void => {
      if (isStale) throw new Error("The fields have changed.");
      publish({ progress });
    };
    const start = (): Promise<void> =>
      load(fields, report).then(
        (preview) => publish({ preview }),
        ({ message }: Error) => publish({ error: message }),
      );
    const timer = setTimeout(start, isFirst.current ? 0 : TYPING_PAUSE_MS);
    isFirst.current = false;
    return () => {
      isStale = true;
      clearTimeout(timer);
    };
  }, [fields]);
  if (!action?.preview || !fields) return {};
  return state.of === fields ? state : { progress: "" };
}

export interface Run extends Work {
  isStopping: boolean;
  start(action: Action, fields: FormData): Promise<void>;
  /** A request that has been sent cannot be called back, so its answer is awaited and counted. */
  stop(): void;
}

class Stopped extends Error {}

/** Runs a dialog's action, and tells its outcome even if the dialog has been closed meanwhile. */
export function useRun(): Run {
  const [work, setWork] = useState<Work>({});
  const [isStopping, setStopping] = useState(false);
  const now = useRef({ isStopped: false, isOpen: true }).current;
  useEffect(() => () => Object.assign(now, { isStopped: true, isOpen: false }), []);

  function finish(text: string): void {
    if (now.isOpen) prompt.value = null;
    announce(text);
  }

  async function start(action: Action, fields: FormData): Promise<void> {
    let soFar = "";
    now.isStopped = false;
    setWork({ progress: "" });
    try {
      const outcome = await action.run(fields, (progress) => {
        soFar = progress;
        if (now.isStopped) throw new Stopped();
        setWork({ progress });
      });
      if (typeof outcome !== "string") ask(outcome);
      else finish(now.isStopped ? `It was too late to stop. ${outcome}` : outcome);
    } catch (failure) {
      const error = `${(failure as Error).message} ${soFar}`.trim();
      if (failure instanceof Stopped) finish(`Stopped. ${soFar}`);
      else if (now.isOpen) setWork({ error });
      else announce(error);
    }
    setStopping(false);
    actionCount.value++;
    refresh();
  }

  function stop(): void {
    now.isStopped = true;
    setStopping(true);
  }

  return { ...work, isStopping, start, stop };
}
