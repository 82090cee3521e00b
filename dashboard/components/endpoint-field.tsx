import type { JSX } from "preact";
import { useEffect, useId, useState } from "preact/hooks";
import { useEndpointsNamed } from "../state/queries.ts";
import { TYPING_PAUSE_MS } from "../state/work.ts";
import { type InputProps, TextField } from "./fields.tsx";

/** Takes an endpoint's name and suggests those that fit, since there may be too many to list. */
export function EndpointField(props: InputProps): JSX.Element {
  const list = useId();
  const [typed, setTyped] = useState<string>();
  const [wanted, setWanted] = useState<string>();
  const names = useEndpointsNamed(wanted);
  useEffect(() => {
    const timer = setTimeout(setWanted, typed ? TYPING_PAUSE_MS : 0, typed);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <>
      <TextField
        {...props}
        list={list}
        onFocus={({ currentTarget }) => setTyped(currentTarget.value)}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          props.onInput?.(event);
        }}
      />
      <datalist id={list}>
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
