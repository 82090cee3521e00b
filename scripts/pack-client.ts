/** Packs `hookwait-client`: the part of `hookwait` that a service needs in order to wait. */

import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildClient } from "./build.ts";
import { run } from "./shell.ts";

/** The compiled files that import no Node and no dependency, but for the engines' own SDKs. */
const CODE = ["dist/index.js", "dist/index.d.ts", "dist/core", "dist/engines"];

interface Manifest extends Record<string, unknown> {
  exports: Record<string, string | { default: string }>;
}

/** Writes the tarball into `folder`, by default the current one, and prints its name. */
export async function packClient([folder = "."]: string[]): Promise<void> {
  // npm runs a script in the checkout, wherever the command was typed.
  const destination = resolve(process.env.INIT_CWD ?? ".", folder);
  await buildClient();
  const staged = mkdtempSync(join(tmpdir(), "hookwait-client-"));
  try {
    for (const path of [...CODE, "LICENSE"]) cpSync(path, join(staged, path), { recursive: true });
    cpSync("client/README.md", join(staged, "README.md"));
    const manifest = clientManifest(JSON.parse(readFileSync("package.json", "utf8")));
    writeFileSync(join(staged, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    mkdirSync(destination, { recursive: true });
    run("npm", ["pack", staged, "--pack-destination", destination, "--loglevel=warn"]);
  } finally {
    rmSync(staged, { recursive: true });
  }
}

/** All but the name comes from `hookwait`'s own manifest, so that an adapter is listed only there. */
function clientManifest(whole: Manifest): object {
  const { version, keywords, license, type, engines, peerDependencies, peerDependenciesMeta } =
    whole;
  const exports = Object.entries(whole.exports)
    .map(([name, target]) => [name, typeof target === "string" ? target : target.default] as const)
    .filter(([, file]) => [...CODE, "package.json"].some((path) => file.startsWith(`./${path}`)));
  return {
    name: "hookwait-client",
    version,
    description: "hookwait's client and engine adapters, without the server or the CLI",
    keywords,
    license,
    type,
    engines,
    exports: Object.fromEntries(exports),
    peerDependencies,
    peerDependenciesMeta,
  };
}
