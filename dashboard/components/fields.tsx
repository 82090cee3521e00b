/** Labelled fields, for dialogs and filters. */

import type { ComponentChildren, JSX } from "preact";
import { useId } from "preact/hooks";

export type Option = [value: string, text: string];

interface Labelled {
  label: string;
  hint?: ComponentChildren;
}

/** Ids, paths and secrets are typed here, which the browser must neither correct nor remember. */
export const VERBATIM = { spellcheck: false, autocapitalize: "off", autocomplete: "off" } as const;

interface FrameProps extends Labelled {
  children(link: { id: string; "aria-describedby": string | undefined }): JSX.Element;
}

function Frame({ label, hint, children }: FrameProps): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface TextProps extends Labelled {
  name?: string;
  defaultValue?: string | undefined;
  placeholder?: string | undefined;
  required?: boolean;
}

export interface InputProps extends TextProps {
  value?: string;
  /** The id of a list of suggestions. */
  list?: string;
  onFocus?(event: { currentTarget: HTMLInputElement }): void;
  onInput?(event: { currentTarget: HTMLInputElement }): void;
  onChange?(event: { currentTarget: HTMLInputElement }): void;
}

export function TextField({ label, hint, ...rest }: InputProps): JSX.Element {
  return (
    <Frame label={label} hint={hint}>
      {(link) => <input type="text" {...VERBATIM} {...link} {...rest} />}
    </Frame>
  );
}

export function TextArea({ label, hint, ...rest }: TextProps & { rows: number }): JSX.Element {
  return (
    <Frame label={label} hint={hint}>
      {(link) => <textarea {...VERBATIM} {...link} {...rest} />}
    </Frame>
  );
}

interface SelectProps extends Labelled {
  name?: string;
  options: Option[];
  required?: boolean;
  value?: string;
  onChoice?(value: string): void;
}

export function Select({ label, hint, options, onChoice, ...rest }: SelectProps): JSX.Element {
  return (
    <Frame label={label} hint={hint}>
      {(link) => (
        <select {...link} {...rest} onInput={(event) => onChoice?.(event.currentTarget.value)}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Frame>
  );
}
