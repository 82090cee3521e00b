import { Copyable } from "../components/values.tsx";
import type { Prompt } from "../state/feedback.ts";

/** Shows a new key or secret, which the API gives only once. */
export function reveal(what: string, text: string, advice: string): Prompt {
  return {
    title: `Copy the ${what} now`,
    body: (
      <>
        <p>{advice} It cannot be shown again.</p>
        <Copyable text={text} what={what} />
      </>
    ),
  };
}
