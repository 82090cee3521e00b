/** How the CLI and the dashboard describe a group. */

import type * as api from "./generated/api.ts";

/** What a group waits for, such as "any of 3 members". */
export function describeRule({ waitFor, size }: api.GroupSummary): string {
  const members = size === 1 ? "1 member" : `${size} members`;
  return waitFor === "settled" ? `the end of ${members}` : `${waitFor} of ${members}`;
}

/** How many members have each status, such as "1 resumed, 2 waiting". */
export function describeProgress(members: api.Member[]): string {
  const counts = new Map<string, number>();
  for (const { status } of members) counts.set(status, (counts.get(status) ?? 0) + 1);
  return [...counts].map(([status, count]) => `${count} ${status.replace("_", " ")}`).join(", ");
}

/** For each member that resumed the group, its place in the output: "#1" and so on. */
export function countedMembers({ result }: Pick<api.Waiter, "result">): Map<string, string> {
  const resumed = result?.ok && "resumed" in result.output ? result.output.resumed : [];
  return new Map(resumed.map((id, index) => [id, `#${index + 1}`]));
}
