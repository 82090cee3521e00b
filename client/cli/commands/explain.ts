/** `hookwait explain`. */

import { explainWaiter } from "../../core/repairs.ts";
import type { Cure, Explanation, NearDelivery } from "../../core/wire.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { section } from "../listing.ts";
import { waiterId } from "../lookup.ts";
import { columns, note, print, printJson } from "../terminal.ts";

/** Says why a run has not been resumed, and which commands would mend that. */
export const explain = command({
  positionals: ["<waiter>"],
  summary: "Say why a run has not been resumed, and how to mend that",
  options: API_OPTIONS,
  async run(options, id) {
    const explanation = await explainWaiter(connect(options), waiterId(id), ({ searched }) =>
      note(`Searched ${searched.deliveries} deliveries so far`),
    );
    if (options.json) printJson(explanation);
    else print(describe(explanation));
  },
});

function describe({ id, summary, causes, nearest }: Explanation): string[] {
  const others = causes.map(({ message }) => message).filter((each) => !summary.includes(each));
  // A server that is not yet upgraded sends no cures.
  const cures = causes
    .map((cause) => ("cures" in cause ? cause.cures : []))
    .find((it) => it.length);
  return [
    summary,
    ...section("Also", others),
    ...nearest.flatMap((near) => {
      const whose = near.isOwn === false ? ", which is for another run" : "";
      return section(`${near.deliveryId} at ${near.createdAt}${whose}`, compare(near));
    }),
    ...(cures ?? []).flatMap((cure) => advise(id, cure)),
  ];
}

function compare({ paths, filter, isOwn }: NearDelivery): string[] {
  const differs = isOwn === false ? "other" : "DIFFERS";
  const rows = paths.map(({ path, expected, actual, matches, foundAt }) => {
    const found = `found ${actual ?? "nothing"}${foundAt ? `; the value is at ${foundAt}` : ""}`;
    return matches ? ["same", path, expected] : [differs, path, `wanted ${expected}, ${found}`];
  });
  if (filter) rows.push(["FAILS", filter.clause, `found ${filter.actual ?? "nothing"}`]);
  return columns(rows);
}

function advise(waiter: string, cure: Cure): string[] {
  if (cure.action === "resolve") {
    const resolve = commandLine("resolve", waiter, "--delivery", cure.deliveryId);
    return section("To resume this run with that delivery", [resolve]);
  }
  const { endpoint, rename, since } = cure;
  const renames = Object.entries(rename ?? {}).flatMap((paths) => ["--rename", paths.join("=")]);
  const options = [...renames, ...(since ? ["--since", since] : []), "--dry-run"];
  const aim = rename ? "mend the path for all its waiters" : "resume all whose event came early";
  return section(`To ${aim}, preview this, then run it without --dry-run`, [
    commandLine("rematch", endpoint, ...options),
  ]);
}

/** A path comes from a webhook, so a shell must take it as it is. */
function commandLine(...words: string[]): string {
  const quoted = (word: string): string =>
    /^[\w.=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ["npx", "hookwait", ...words.map(quoted)].join(" ");
}
