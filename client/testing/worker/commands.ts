/** What a test can ask of the wrapper around the Worker. */

/** Where a command is posted, with the API key. */
export const COMMAND_PATH = "/hookwait-testing";

/** A command's body. Its answer is JSON, or the text of an error. */
export type Command =
  | { op: "advance"; ms: number }
  | { op: "create"; binding: string; id?: string | undefined; params?: unknown }
  | { op: "status"; binding: string; id: string };
