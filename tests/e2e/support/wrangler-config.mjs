import { parseTOML } from "@cloudflare/workers-utils";
import { defaultConfig } from "../../../client/local/default-config.ts";

/** The config that users get, parsed. A checkout's own wrangler.toml may hold anyone's settings. */
export const WRANGLER_CONFIG = parseTOML(defaultConfig("build/index.js"));
