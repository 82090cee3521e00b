/** Events that nothing was tuned to: GitHub's own samples, and small ones of several forms. */

import { createHmac, randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { installPackages } from "../../../../scripts/packages.mjs";
import { SECRET } from "../../events.mjs";
import { post } from "../../http.mjs";

/** A prime, so that neighbours are of different kinds. */
const STEP = 37;

let github;

function gitHubSample(n) {
  if (!github) {
    installPackages("tests/bench");
    const kinds = createRequire(import.meta.url)("@octokit/webhooks-examples");
    github = kinds.flatMap(({ examples }) => examples);
  }
  return github[(n * STEP) % github.length];
}

const FORMS = [
  gitHubSample,
  (n) => ({ text: 'Größe: 注文を確認しました 🎉 "ok"\n'.repeat(1 + (n % 9)), locale: "ja-JP" }),
  (n) => ({ readings: Array.from({ length: 20 + (n % 60) }, (_, k) => [k * 1.25, -k * n]) }),
  (n) => ({ Message: JSON.stringify({ job: { number: n, steps: ["fetch", "encode"] } }) }),
];

/** The `n`th of a varied series. Its `ref` comes last, so a reader must get past the rest. */
export const sample = (n, ref) => ({ ...FORMS[n % FORMS.length](n), id: randomUUID(), ref });

/** Parts of GitHub's samples, whose JSON comes to about `bytes`. */
export function bulk(bytes) {
  const parts = [];
  for (let n = 0, left = bytes; left > bytes / 20; n++) {
    for (const part of Object.values(gitHubSample(n))) {
      const size = JSON.stringify(part).length + 1;
      if (size > left || !part || typeof part !== "object") continue;
      parts.push(part);
      left -= size;
    }
  }
  return parts;
}

export const largeSample = (parts, ref) => ({ parts, id: randomUUID(), ref });

/** An event or a body, as a request to a Stripe endpoint. */
export function signed(url, event, headers) {
  const body = typeof event === "string" ? event : JSON.stringify(event);
  const time = Math.floor(Date.now() / 1000);
  const signature = createHmac("sha256", SECRET).update(`${time}.${body}`).digest("hex");
  return post(url, { "stripe-signature": `t=${time},v1=${signature}`, ...headers }, body);
}
