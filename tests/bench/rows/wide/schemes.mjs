/** A delivery under each way of proving who sent it, as its body grows. */

import { createHmac, generateKeyPairSync, hash, randomUUID, sign } from "node:crypto";
import { crc32 } from "node:zlib";
import { certificate, jwt } from "../../../e2e/providers/tokens.mjs";
import { post } from "../../http.mjs";
import { sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { Growth, LINEAR, SCALES, serverCpu } from "./growth.mjs";
import { bulk, largeSample } from "./samples.mjs";

const BYTES = sized(2_000, 500);
const DELIVERIES = 5;
const SECRET = randomUUID();
const IN_HEADER = { encoding: "hex", signatureHeader: "x-signature", signingString: "raw" };
const EXTENSIONS = ["1.2.3.1", "1.2.3.2"];

const pem = (label, der) =>
  `-----BEGIN ${label}-----\n${der.toString("base64")}\n-----END ${label}-----`;
const curve = (namedCurve) => generateKeyPairSync("ec", { namedCurve });
const rsa = (modulusLength) => generateKeyPairSync("rsa", { modulusLength });
const publicPem = ({ publicKey }) => publicKey.export({ type: "spki", format: "pem" });
const inHeader = (signature) => (body) => ({ headers: { "x-signature": signature(body) } });

const hmac = (algorithm) => ({
  source: { scheme: "hmac", algorithm, ...IN_HEADER },
  prove: inHeader((body) => createHmac(algorithm, SECRET).update(body).digest("hex")),
});

const asymmetric = (algorithm, digest, pair, { template, message = (body) => body } = {}) => ({
  source: {
    scheme: "asymmetric",
    algorithm,
    ...IN_HEADER,
    ...(template && { signingString: { template } }),
  },
  secret: publicPem(pair),
  prove: inHeader((body) =>
    sign(digest, Buffer.from(message(body)), pair.privateKey).toString("hex"),
  ),
});

const token = (algorithm, pair) => ({
  source: {
    scheme: "jwt",
    token: { from: "header", name: "authorization" },
    algorithms: [algorithm],
    bodyHashClaim: "sha256",
  },
  secret: pair && publicPem(pair),
  prove: (body) => ({
    headers: { authorization: jwt(pair?.privateKey ?? SECRET, { sha256: hash("sha256", body) }) },
  }),
});

/** As Apple's: the event is a token that carries three certificates. */
function chain() {
  const [root, middle, signer] = ["P-384", "P-384", "P-256"].map((name, n) => ({
    name: `certificate ${n}`,
    key: curve(name).privateKey,
  }));
  const certificates = [
    certificate(middle, signer, { extension: EXTENSIONS[0] }),
    certificate(root, middle, { extension: EXTENSIONS[1], isAuthority: true }),
    certificate(root, root, { isAuthority: true }),
  ];
  const x5c = certificates.map((it) => it.toString("base64"));
  return {
    source: {
      scheme: "jwt",
      token: { from: "body", path: "payload" },
      algorithms: ["ES256"],
      certificateExtensions: EXTENSIONS,
    },
    secret: pem("CERTIFICATE", certificates[2]),
    prove: (body) => ({
      body: JSON.stringify({ payload: jwt(signer.key, JSON.parse(body), { x5c }) }),
    }),
  };
}

/** `prove(body)` gives what its sender adds or changes: any of `headers`, `query` and `body`. */
const allSchemes = () => ({
  "A bearer token": {
    source: { scheme: "shared-secret", placement: "bearer" },
    prove: () => ({ headers: { authorization: `Bearer ${SECRET}` } }),
  },
  "A token in the query": {
    source: { scheme: "url-secret", placement: "query", paramName: "key" },
    prove: () => ({ query: `?key=${SECRET}` }),
  },
  "A token in the body": {
    source: { scheme: "shared-secret", placement: "body", fieldName: "key" },
    prove: (body) => ({ body: `${body.slice(0, -1)},"key":"${SECRET}"}` }),
  },
  "HMAC with SHA-1": hmac("sha1"),
  "HMAC with SHA-256": hmac("sha256"),
  "HMAC with SHA-384": hmac("sha384"),
  "HMAC with SHA-512": hmac("sha512"),
  "A plain SHA-1": {
    source: { scheme: "digest", algorithm: "sha1", ...IN_HEADER },
    prove: inHeader((body) => hash("sha1", body + SECRET)),
  },
  Ed25519: asymmetric("ed25519", null, generateKeyPairSync("ed25519")),
  "ECDSA P-256": asymmetric("ecdsa-p256", "sha256", curve("P-256")),
  "ECDSA P-384": asymmetric("ecdsa-p384", "sha384", curve("P-384")),
  "RSA-2048": asymmetric("rsa-sha256", "sha256", rsa(2048)),
  "RSA-4096": asymmetric("rsa-sha256", "sha256", rsa(4096)),
  "RSA-2048 with SHA-1": asymmetric("rsa-sha1", "sha1", rsa(2048)),
  "RSA-2048 over a CRC-32": asymmetric("rsa-sha256", "sha256", rsa(2048), {
    template: "{bodyCrc32}",
    message: (body) => `${crc32(body)}`,
  }),
  "A JWT with HS256": token("HS256"),
  "A JWT with RS256": token("RS256", rsa(2048)),
  "A JWT with ES256": token("ES256", curve("P-256")),
  "A JWT with a certificate chain": chain(),
});

export async function schemes() {
  const hookwait = await startHookwait();
  const growth = new Growth(serverCpu(hookwait));
  for (const [name, { source, secret = SECRET, prove }] of Object.entries(allSchemes())) {
    await hookwait.declare({ source, secret });
    for (const bytes of SCALES.map((scale) => scale * BYTES)) {
      const parts = bulk(bytes);
      const request = () => {
        const event = JSON.stringify(largeSample(parts, "unwanted"));
        const { headers, query = "", body = event } = prove(event);
        return post(hookwait.ingestUrl + query, headers, body);
      };
      await growth.time(`${name}, ${DELIVERIES} deliveries`, [bytes / 1000, "KB"], LINEAR, () => {
        const requests = Array.from({ length: DELIVERIES }, request);
        return () => hookwait.deliver(requests, { connections: 1 });
      });
    }
  }
  return growth.results();
}
