/** Finds an endpoint's secret, for the commands that set it or sign with it. */

import { existsSync } from "node:fs";
import { UserFacingError } from "../local/user-facing-error.ts";
import type { Values } from "./command.ts";
import {
  type DeclaredEndpoint,
  ENDPOINTS_FILE,
  FILE_OPTION,
  readEndpointsFile,
} from "./endpoints-file.ts";

/** The options that say which variable holds a secret. */
export const SECRET_OPTIONS = {
  "secret-env": {
    value: "NAME",
    help: "The variable with the secret. Default: the endpoints file's, else <ID>_WEBHOOK_SECRET",
  },
  ...FILE_OPTION,
} as const;

/** Reads a secret from its variable. An argument would stay in the shell's history. */
export function secretFromEnvironment(
  declaredId: string,
  options: Values<typeof SECRET_OPTIONS>,
): string {
  const hasFile = options.file !== undefined || existsSync(ENDPOINTS_FILE);
  const declared = (): DeclaredEndpoint[] => (hasFile ? readEndpointsFile(options.file) : []);
  const variable =
    options["secret-env"] ??
    declared().find(({ id }) => id === declaredId)?.secretVariable ??
    `${declaredId.toUpperCase().replace(/\W/g, "_")}_WEBHOOK_SECRET`;
  const secret = process.env[variable]?.trim();
  if (secret) return secret;
  throw new UserFacingError(
    `Set ${variable} to the secret of ${declaredId}, or name another variable with --secret-env`,
  );
}
