/** Where the user was: the lists that they left, and the scroll position and focus in each. */

import { label } from "../format.ts";
import { go, listHref, type Route, route, type Section } from "./route.ts";

/** Any of these means that the user has taken over, so the page must not move by itself. */
const USER_EVENTS = ["wheel", "pointerdown", "keydown"];

const offsets = new Map<string, number>();
/** By section, the latest last. */
const lists = new Map<string, string>();
let shown = route.peek();
let cameFrom = "";

history.scrollRestoration = "manual";

// This runs before the next page is drawn, while the scroll position is still the last one's.
route.subscribe((next) => {
  offsets.set(shown.href, scrollY);
  cameFrom = shown.href;
  shown = next;
  if (next.id) return;
  lists.delete(next.section);
  lists.set(next.section, next.href);
});

/** The list to go back to from a record of `section`, with the filters and page that it had. */
export function parentOf(section: Section): { name: string; href: string } {
  const list = [...lists.keys()].at(-1) === "search" ? "search" : section;
  return { name: label(list), href: lists.get(list) ?? listHref(list) };
}

/** Goes back to the list from a record that is gone, unless the user has already moved on. */
export function leaveRecord(section: Section): void {
  if (shown.section !== section || !shown.id) return;
  go(parentOf(section).href, { replaces: true, isReturn: true });
}

/**
 * Starts a new page at its top. One that is returned to is put back as it was left, while its data
 * comes in, with the focus on the link that was followed. Gives a function that stops this.
 */
export function takePlace({ href, isReturn }: Route, main: HTMLElement): () => void {
  if (!main.querySelector(".filters :focus")) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  const restoring = new AbortController();
  const followed = `a[href="${CSS.escape(cameFrom)}"]`;
  const growth = new ResizeObserver(() => {
    const link = main.querySelector<HTMLElement>(followed);
    if (document.activeElement === main) link?.focus({ preventScroll: true });
    scrollTo(0, offsets.get(href) ?? 0);
  });
  const stop = (): void => {
    growth.disconnect();
    restoring.abort();
  };
  if (isReturn) growth.observe(main);
  for (const type of USER_EVENTS) addEventListener(type, stop, { signal: restoring.signal });
  return stop;
}

/**
 * Keeps the keyboard's place when the element that has the focus is taken away, such as a dialog,
 * or a button whose work is done. Gives a function that stops this.
 */
export function keepFocus(main: HTMLElement): () => void {
  let focused: HTMLElement = main;
  let onPage: HTMLElement = main;
  const note = ({ target }: FocusEvent): void => {
    focused = target as HTMLElement;
    if (!focused.closest("dialog")) onPage = focused;
  };
  const removals = new MutationObserver(() => {
    if (focused.isConnected || document.activeElement !== document.body) return;
    const next = document.querySelector("dialog") ?? (onPage.isConnected ? onPage : main);
    next.focus({ preventScroll: true });
  });
  addEventListener("focusin", note);
  removals.observe(document.body, { childList: true, subtree: true });
  return () => {
    removeEventListener("focusin", note);
    removals.disconnect();
  };
}
