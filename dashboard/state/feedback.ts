/**
 * The one dialog and the one notice. They belong to the shell, so that a refresh which removes
 * a button does not take its open dialog along.
 */

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";

const NOTICE_MS = 6_000;

/**
 * Long work calls this between its requests, to say how far it has come. It throws if the user has
 * stopped the work, so that nothing more is sent.
 */
export type Report = (progress: string) => void;

export interface Prompt {
  title: string;
  body: ComponentChildren;
  /** Without one, the dialog only informs. */
  action?: Action;
}

export interface Action {
  label: string;
  destructive?: boolean;
  /** Finds out what `run` would do with these fields. It cannot be run until this has answered. */
  preview?(fields: FormData, report: Report): Promise<Preview>;
  /** Resolves to a notice, or to a further dialog. */
  run(fields: FormData, report: Report): Promise<string | Prompt>;
}

export interface Preview {
  says: ComponentChildren;
  /** False if the action would change nothing, or be refused. */
  isPossible: boolean;
}

export const prompt = signal<Prompt | null>(null);
export const notice = signal("");
/** How many actions have run. What was read before one may be out of date. */
export const actionCount = signal(0);

let noticeTimer: number | undefined;

export function ask(next: Prompt): void {
  prompt.value = next;
}

export function announce(text: string): void {
  notice.value = text;
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => {
    notice.value = "";
  }, NOTICE_MS);
}
