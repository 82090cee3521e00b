/** What is above every page: the sections, the search box and who is signed in. */

import type { JSX, TargetedSubmitEvent } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { label } from "../format.ts";
import { announce } from "../state/feedback.ts";
import { go, listHref, type Route, recordHref, route, type Section } from "../state/route.ts";
import { apiKey, caller, canChange, signOut } from "../state/session.ts";
import { VERBATIM } from "./fields.tsx";
import { Logo } from "./logo.tsx";
import { Badge } from "./values.tsx";

const SECTIONS: Section[] = ["endpoints", "waiters", "deliveries", "callbacks"];
const OWN_IDS: [RegExp, Section][] = [
  [/^waitpoint_[a-z2-7]+$/, "waiters"],
  [/^whd_[a-z2-7]+$/, "deliveries"],
  [/^wh_[a-z2-7]+$/, "endpoints"],
];
const CREDENTIAL = /^(hwk|whsec)_/;

export function TopBar({ section, query }: Route): JSX.Element {
  return (
    <header class="top-bar">
      <a href={listHref("endpoints")}>
        <Logo />
      </a>
      <nav aria-label="Sections">
        {[...SECTIONS, ...(canChange.value ? ["keys"] : [])].map((name) => (
          <a key={name} href={listHref(name)} aria-current={name === section ? "page" : undefined}>
            {label(name)}
          </a>
        ))}
      </nav>
      <SearchBox text={query.q ?? ""} />
      {caller.value?.role === "read" && <Badge tone="quiet">Read only</Badge>}
      <button type="button" class="plain" onClick={() => signOut(null)}>
        Sign out
      </button>
    </header>
  );
}

function SearchBox({ text }: { text: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = text;
  }, [text]);
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).closest("input, select, dialog")) return;
      event.preventDefault();
      input.current?.select();
      input.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <search>
      <form onSubmit={search}>
        <input
          ref={input}
          name="q"
          type="search"
          aria-label="Search"
          aria-keyshortcuts="/"
          placeholder="Search an order, email or id"
          required
          pattern=".*\S.*"
          {...VERBATIM}
        />
      </form>
    </search>
  );
}

function search(event: TargetedSubmitEvent<HTMLFormElement>): void {
  event.preventDefault();
  const q = String(new FormData(event.currentTarget).get("q")).trim();
  const [, section] = OWN_IDS.find(([form]) => form.test(q)) ?? [];
  // A key pasted here by mistake must not reach the address bar or the history.
  const isSecret = q === apiKey.value?.trim() || CREDENTIAL.test(q);
  if (section || isSecret) event.currentTarget.reset();
  if (isSecret) announce("That is a key or a secret, so it was not searched for.");
  else if (section) go(recordHref(section, q));
  else go(listHref("search", { ...(route.value.section === "search" && route.value.query), q }));
}
