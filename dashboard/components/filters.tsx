/** A list's filters. They live in the address, so a view can be shared and Back works. */

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { label } from "../format.ts";
import { changedHref, go, route } from "../state/route.ts";
import { caller } from "../state/session.ts";
import { TYPING_PAUSE_MS } from "../state/work.ts";
import { EndpointField } from "./endpoint-field.tsx";
import { type InputProps, type Option, Select, TextField } from "./fields.tsx";

interface FilterProps {
  /** The parameter of the address. */
  name: string;
  label?: string;
}

export function SelectFilter(props: FilterProps & { options: Option[] }): JSX.Element {
  const { name, options } = props;
  const value = route.value.query[name] ?? "";
  // An address can name a value that is not on offer; the control must still tell the truth.
  const isOffered = options.some(([known]) => known === value);
  return (
    <Select
      label={props.label ?? label(name)}
      value={value}
      options={isOffered ? options : [...options, [value, value]]}
      onChoice={(choice) => go(changedHref({ [name]: choice }))}
    />
  );
}

/** `all` is the text of the choice that filters nothing. */
export function statusOptions(all: string, statuses: string[]): Option[] {
  return [["", all], ...statuses.map((status): Option => [status, label(status)])];
}

interface TextFilterProps extends FilterProps {
  placeholder: string;
  field?(props: InputProps): JSX.Element;
}

/** Applies itself when the typing pauses, and at once when the field is left. */
export function TextFilter({
  name,
  field: Field = TextField,
  ...rest
}: TextFilterProps): JSX.Element {
  const value = route.value.query[name] ?? "";
  const [draft, setDraft] = useState(value);
  // One spell of typing is one step of the history.
  const typedHref = useRef("");
  const [list] = useState(route.value.section);

  function apply(text: string): void {
    const { href, section, id, query } = route.value;
    // A field that goes with its page reports a last change, which is not meant for the next page.
    if (section !== list || id) return;
    if (text.trim() === (query[name] ?? "")) return;
    go(changedHref({ [name]: text.trim() }), { replaces: href === typedHref.current });
    typedHref.current = route.value.href;
  }

  useLayoutEffect(() => {
    if (route.value.href !== typedHref.current) setDraft(value);
    if (route.value.isReturn) typedHref.current = "";
  }, [value]);
  useLayoutEffect(() => {
    const timer = setTimeout(apply, TYPING_PAUSE_MS, draft);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <Field
      label={label(name)}
      {...rest}
      value={draft}
      onInput={({ currentTarget }) => setDraft(currentTarget.value)}
      onChange={({ currentTarget }) => apply(currentTarget.value)}
    />
  );
}

/** Draws nothing for a key that sees only one tenant. */
export function TenantFilter(): JSX.Element | null {
  return caller.value?.tenantId ? null : <TextFilter name="tenant" placeholder="All" />;
}

/** The filters of a list across endpoints: by endpoint and tenant, and then its own. */
export function Filters({ children }: { children?: ComponentChildren }): JSX.Element {
  return (
    <div class="filters">
      <TextFilter name="endpoint" placeholder="All" field={EndpointField} />
      <TenantFilter />
      {children}
    </div>
  );
}
