// JSON Web Tokens and X.509 certificates, made with node:crypto.

import { createHmac, createPublicKey, sign } from "node:crypto";

const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** HS256 if `key` is text, and otherwise whichever of RS256 and ES256 suits it. */
export function jwt(key, claims, header = {}) {
  const alg = { rsa: "RS256", ec: "ES256" }[key.asymmetricKeyType] ?? "HS256";
  const signed = [{ alg, typ: "JWT", ...header }, claims].map(base64url).join(".");
  const signature =
    alg === "HS256"
      ? createHmac("sha256", key).update(signed).digest()
      : sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" });
  return `${signed}.${signature.toString("base64url")}`;
}

export const jwk = (key, kid) => ({ ...createPublicKey(key).export({ format: "jwk" }), kid });
export const spki = (key) => createPublicKey(key).export({ type: "spki", format: "der" });

/** The certificate that `issuer`, whose key is P-384, gives `subject`. Each is {name, key}. */
export function certificate(issuer, subject, { isAuthority = false, extension = "1.2.3" } = {}) {
  const algorithm = sequence(id("1.2.840.10045.4.3.3"));
  const name = (it) => sequence(der(0x31, sequence(id("2.5.4.3"), der(0x0c, it.name))));
  const constraints = isAuthority ? sequence(der(0x01, [0xff])) : sequence();
  const extensions = sequence(
    sequence(id("2.5.29.19"), der(0x04, constraints)),
    sequence(id(extension), der(0x04, der(0x05, []))),
  );
  const content = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    algorithm,
    name(issuer),
    sequence(der(0x17, "200101000000Z"), der(0x17, "490101000000Z")),
    name(subject),
    spki(subject.key),
    der(0xa3, extensions),
  );
  return sequence(content, algorithm, der(0x03, [0, ...sign("sha384", content, issuer.key)]));
}

const sequence = (...parts) => der(0x30, Buffer.concat(parts));

function der(tag, value) {
  const bytes = Buffer.from(value);
  const { length } = bytes;
  const size =
    length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length];
  return Buffer.concat([Buffer.from([tag, ...size]), bytes]);
}

function id(dotted) {
  const [first, second, ...rest] = dotted.split(".").map(Number);
  const inSevens = (arc, more = 0) => [
    ...(arc > 127 ? inSevens(arc >> 7, 128) : []),
    (arc & 127) | more,
  ];
  return der(0x06, [first * 40 + second, ...rest.flatMap((arc) => inSevens(arc))]);
}
