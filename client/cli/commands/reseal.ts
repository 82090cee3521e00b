/** `hookwait reseal`: moves every endpoint to a new master key. */

import { createHash } from "node:crypto";
import type { Resealed } from "../../core/wire.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { note, print, printJson } from "../terminal.ts";

/** Follows a reseal to its end, and says whether the old key may now go. */
export const reseal = command({
  summary: "Seal what is stored under the new HOOKWAIT_MASTER_KEY in the environment",
  details: [
    "Only its fingerprint is sent. The command fails until all of the Worker has that key.",
  ],
  options: API_OPTIONS,
  async run(options) {
    const api = connect(options);
    const key = fingerprint(process.env.HOOKWAIT_MASTER_KEY);
    let resealed = 0;
    let page: Resealed | undefined;
    do {
      const query = { key, "page[after]": page?.pagination.next };
      page = await api.request<Resealed>("POST", "/keys/reseal", { query });
      resealed += page.resealed;
      if (!page.done) note(`Resealed ${resealed} endpoints' secrets so far`);
    } while (!page.done);
    if (options.json) return printJson({ ...page, resealed });
    print([
      `Everything is sealed under the key with the fingerprint ${key}.`,
      page.previousKey
        ? "HOOKWAIT_MASTER_KEY_PREVIOUS can be deleted."
        : "The Worker had no previous key, so nothing moved. To rotate, run this with the new key.",
    ]);
  },
});

/** The name by which the Worker knows a master key. */
function fingerprint(key: string | undefined): string {
  if (!key?.trim()) {
    throw new UserFacingError(
      "Set HOOKWAIT_MASTER_KEY to the new key",
      "Its fingerprint shows whether the Worker has it yet.",
    );
  }
  const hash = createHash("sha256").update(`hookwait fingerprint ${key.trim()}`);
  return hash.digest("hex").slice(0, 16);
}
