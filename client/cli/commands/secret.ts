/** `hookwait secret`: sets or rotates an endpoint's secret. */

import { segment } from "../../core/api.ts";
import type { SecretChange } from "../../core/wire.ts";
import { command, wholeNumber } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { SECRET_OPTIONS, secretFromEnvironment } from "../endpoint-secret.ts";
import { readEndpoint } from "../lookup.ts";
import { note, print, printJson } from "../terminal.ts";

const MAX_OVERLAP_HOURS = 7 * 24;

/** Replaces a secret with one from the environment, or with a generated one. */
export const secret = command({
  positionals: ["<endpoint>"],
  summary: "Replace an endpoint's secret with the one in the environment",
  options: {
    "overlap-hours": { value: "N", help: "How long the old one still verifies. Default: 0" },
    generate: { help: "Have hookwait make the secret, and print it once" },
    ...SECRET_OPTIONS,
    ...API_OPTIONS,
  },
  async run(options, name) {
    const hours = wholeNumber(
      "overlap-hours",
      options["overlap-hours"] ?? "0",
      0,
      MAX_OVERLAP_HOURS,
    );
    const api = connect(options);
    const { id, declaredId } = await readEndpoint(api, name);
    const path = `/endpoints/${segment(id)}`;
    const body = { previousSecretTtlSeconds: hours * 3_600 };
    const change = options.generate
      ? await api.request<SecretChange>("POST", `${path}/rotate-secret`, { body })
      : await api.request<SecretChange>("PUT", `${path}/secret`, {
          body: { ...body, secret: secretFromEnvironment(declaredId, options) },
        });
    if (options.json) return printJson(change);
    const until = change.previousSecretExpiresAt;
    note(
      `Set the secret of ${declaredId}. ${until ? `The old one verifies until ${until}.` : "No earlier one verifies."}`,
    );
    if (change.secret) print(change.secret);
  },
});
