/**
 * The one dialog and the one notice. They belong to the shell, so that a refresh which removes
 * a button does not take its open dialog along.
 */

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";

const NOTICE_MS = 6_000;

export interface Prompt {
  title: string;
  body: ComponentChildren;
  /** Without one, the dialog only informs. */
  action?: {
    label: string;
    destructive?: boolean;
    /** Resolves to a notice, or to a further dialog. Long work can `report` how far it has come. */
    run(fields: FormData, report: (progress: string) => void): Promise<string | Prompt>;
  };
}

export const prompt = signal<Prompt | null>(null);
export const notice = signal("");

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
