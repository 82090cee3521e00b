/** Makes the Worker's own keys, for a local server or a first deploy. */

import { randomBytes } from "node:crypto";

/** The secrets that a client needs too. */
export const CLIENT_SECRETS = ["HOOKWAIT_API_KEY", "HOOKWAIT_CALLBACK_SECRET"];

/** A fresh value for each secret that the Worker cannot run without. */
export function generateSecrets(): Record<
  `HOOKWAIT_${"API_KEY" | "MASTER_KEY" | "ID_KEY" | "CALLBACK_SECRET"}`,
  string
> {
  return {
    HOOKWAIT_API_KEY: randomBytes(32).toString("hex"),
    HOOKWAIT_MASTER_KEY: randomBytes(32).toString("hex"),
    HOOKWAIT_ID_KEY: randomBytes(32).toString("hex"),
    HOOKWAIT_CALLBACK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
  };
}
