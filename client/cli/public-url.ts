/** Finds a deployment's origin and records it in the user's config, where later deploys keep it. */

import { readFileSync, writeFileSync } from "node:fs";
import { CliError } from "../local/failure.ts";
import { readConfig, type Target } from "../local/wrangler.ts";

/** From wrangler's list of where a Worker is served. The user's own domain comes before workers.dev. */
export function originAmong(served: string[]): string | undefined {
  const ownHost = /^([\w.-]+)(?: \(custom domain|\/\*(?: |$))/;
  const host = served.map((entry) => ownHost.exec(entry)?.[1]).find(Boolean);
  return host ? `https://${host}` : served.find((entry) => entry.startsWith("https://"));
}

export async function recordPublicUrl(target: Target, url: string): Promise<void> {
  const before = readFileSync(target.config, "utf8");
  if (target.config.endsWith(".toml")) {
    writeFileSync(target.config, withPublicUrl(before, target.env, url));
  } else {
    const { experimental_patchConfig: patchConfig } = await import("wrangler");
    const patch = { vars: { PUBLIC_URL: url } };
    patchConfig(target.config, target.env ? { env: { [target.env]: patch } } : patch);
  }
  const after = await readConfig(target).catch(() => undefined);
  if (after?.vars.PUBLIC_URL === url) return;
  writeFileSync(target.config, before);
  throw new CliError(
    `The Worker is deployed, but PUBLIC_URL could not be added to ${target.config}`,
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
