/** Finds a deployment's origin and records it in the user's config, where later deploys keep it. */

import { readFileSync, writeFileSync } from "node:fs";
import { UserFacingError } from "./user-facing-error.ts";
import { readConfig, type WorkerRef } from "./wrangler.ts";

/** Picks an origin from where wrangler says a Worker is served: workers.dev comes last. */
export function originAmong(served: string[]): string | undefined {
  const ownHost = /^([\w.-]+)(?: \(custom domain|\/\*(?: |$))/;
  const host = served.map((entry) => ownHost.exec(entry)?.[1]).find(Boolean);
  return host ? `https://${host}` : served.find((entry) => entry.startsWith("https://"));
}

/** Adds `PUBLIC_URL` to a config. If wrangler cannot read it back, the edit is undone. */
export async function recordPublicUrl(ref: WorkerRef, url: string): Promise<void> {
  const before = readFileSync(ref.config, "utf8");
  if (ref.config.endsWith(".toml")) {
    writeFileSync(ref.config, withPublicUrl(before, ref.env, url));
  } else {
    const { experimental_patchConfig: patchConfig } = await import("wrangler");
    const patch = { vars: { PUBLIC_URL: url } };
    patchConfig(ref.config, ref.env ? { env: { [ref.env]: patch } } : patch);
  }
  const after = await readConfig(ref).catch(() => undefined);
  if (after?.vars.PUBLIC_URL === url) return;
  writeFileSync(ref.config, before);
  throw new UserFacingError(
    `The Worker is deployed, but PUBLIC_URL could not be added to ${ref.config}`,
    `Add PUBLIC_URL = "${url}" to its vars and deploy again.`,
  );
}

/** Edited as text, because a TOML writer would drop the user's comments. */
function withPublicUrl(toml: string, env: string | undefined, url: string): string {
  const header = env ? `[env.${env}.vars]` : "[vars]";
  const setting = `PUBLIC_URL = ${JSON.stringify(url)}`;
  const lines = toml.trimEnd().split(/\r?\n/);
  const index = lines.findIndex((line) => line.replace(/#.*|[\s"']/g, "") === header);
  if (index >= 0) lines.splice(index + 1, 0, setting);
  else lines.push("", header, setting);
  return [...lines, ""].join(toml.includes("\r\n") ? "\r\n" : "\n");
}
