/** `hookwait apply`: brings a deployment in line with the endpoints file. */

import { type Api, segment } from "../../core/api.ts";
import { ApiError } from "../../core/errors.ts";
import { allEndpoints, lacksSecret } from "../../core/management.ts";
import type { Endpoint } from "../../core/wire.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { type DeclaredEndpoint, FILE_OPTION, readEndpointsFile } from "../endpoints-file.ts";
import { printList } from "../listing.ts";
import { note, reportFailure } from "../terminal.ts";
import { ENDPOINT_TABLE } from "./endpoints.ts";

/** Creates or updates each endpoint that the file declares. */
export const apply = command({
  summary: "Create or update the endpoints of the endpoints file",
  details: [
    "It sets a secret only where there is none, so it cannot undo a rotation: see `hookwait secret`.",
    "Endpoints that the file does not name are left alone.",
  ],
  options: { ...FILE_OPTION, ...API_OPTIONS },
  async run(options) {
    const declared = readEndpointsFile(options.file);
    const api = connect(options);
    // All are read first, so that a fault in the file changes nothing.
    const plans = declared.map((entry) => ({ entry, settings: entry.settings() }));

    const applied: Endpoint[] = [];
    for (const { entry, settings } of plans) {
      note(`Applying ${entry.id}`);
      try {
        applied.push(await applyOne(api, entry, settings));
      } catch (error) {
        if (!isRefusal(error)) throw error;
        reportFailure(
          `${entry.placeOf(error.message)}: ${entry.id} was not applied: ${error.message}`,
        );
      }
    }
    if (applied.length > 0 || options.json)
      printList("endpoints", ENDPOINT_TABLE, applied, { json: options.json });

    const others = (await allEndpoints(api)).map(({ declaredId }) => declaredId);
    const unnamed = others.filter((id) => !declared.some((entry) => entry.id === id));
    if (unnamed.length > 0) note(`Not in the file, and left alone: ${unnamed.join(", ")}`);
  },
});

async function applyOne(api: Api, entry: DeclaredEndpoint, settings: object): Promise<Endpoint> {
  const { id, secretVariable: variable } = entry;
  const put = (secret?: string): Promise<Endpoint> =>
    api.request("PUT", `/endpoints/${segment(id)}`, { body: { ...settings, secret } });
  const secret = variable && process.env[variable]?.trim();

  if (!secret) {
    // Most providers give out a secret only once they have the URL, so the endpoint is still made.
    const endpoint = await put();
    if (lacksSecret(endpoint)) reportNoSecret(entry);
    return endpoint;
  }
  try {
    return await put(secret);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // If the same request passes without the secret, then the secret was the cause.
    const endpoint = await put();
    const problem = `${id} was applied without ${variable}: ${error.message}`;
    const advice = `The stored secret was kept. \`hookwait secret ${id}\` replaces it.`;
    reportFailure(new UserFacingError(problem, ...(endpoint.secretSet ? [advice] : [])));
    return endpoint;
  }
}

function reportNoSecret({ id, secretVariable }: DeclaredEndpoint): void {
  const problem = `${id} has no secret, so it refuses every delivery`;
  if (secretVariable) {
    reportFailure(
      new UserFacingError(
        problem,
        `Set ${secretVariable} and apply again. Its URL will not change.`,
      ),
    );
  } else {
    note(`${problem}. \`hookwait secret ${id}\` sets one.`);
  }
}

/** The API refused this endpoint's settings. Any other failure would hit the next one too. */
function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && [400, 413, 422].includes(error.status);
}
