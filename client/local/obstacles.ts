/** Says what stopped a request before hookwait could answer it, and how to clear the way. */

import { whyFetchFailed } from "../core/errors.ts";
import { UserFacingError } from "./user-facing-error.ts";

/** What Cloudflare's own error pages mean, by their code. */
const ERROR_PAGES: Record<string, string> = {
  1027: "The account has used the free plan's requests for today. Wait, or move to the paid plan.",
  1101: "The Worker threw an exception. `npx wrangler tail` shows it.",
  1102: "The Worker ran out of CPU time or memory. The free plan gives a request only 10 ms.",
};

/** A gate that lets no provider through, and that waiting will not open. */
export class Gate extends UserFacingError {}

/** Explains an answer that is not hookwait's. Only the origin is shown: a URL can be a credential. */
export function foreignAnswer(url: string, response: Response, body: string): UserFacingError {
  const { status, headers } = response;
  const { origin } = new URL(url);
  const movedTo = URL.parse(headers.get("location") ?? "");
  if (headers.has("cf-access-domain") || movedTo?.hostname.endsWith(".cloudflareaccess.com")) {
    return new Gate(
      `Cloudflare Access asks for a login at ${origin}`,
      "Neither a provider nor your code can log in. Keep /webhooks/, /api/ and /health out of the",
      'Access application, and out of "Protect all Workers".',
    );
  }
  if (headers.get("cf-mitigated") === "challenge") {
    return new Gate(
      `Cloudflare answered with a challenge at ${origin}`,
      "No provider can pass one. Security > Events in Cloudflare's dashboard says what set it off.",
      "If that is Bot Fight Mode, turn it off for the whole zone: no rule can skip it.",
    );
  }
  const code = /\berror(?: code:)? (1\d{3})\b/i.exec(body)?.[1];
  const what = `${origin} answered ${status}${code ? ` with Cloudflare's error ${code}` : ""}`;
  return new UserFacingError(
    `${what}, ${movedTo ? `and redirects to ${movedTo.origin}` : "not as hookwait does"}`,
    ERROR_PAGES[code ?? ""] ??
      "Check that this host is routed to the Worker, and that no WAF or redirect rule comes first.",
  );
}

/** Explains a `fetch` that threw. */
export function noAnswer(url: string, thrown: unknown): UserFacingError {
  return new UserFacingError(
    `${new URL(url).origin} does not answer: ${whyFetchFailed(thrown)}`,
    "Check its spelling. A new host name can take some minutes to resolve and get its certificate.",
  );
}
