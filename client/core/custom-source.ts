/** How a provider that has no preset signs its requests. The Worker checks every field. */

type ValueSource =
  | { from: "header"; name: string; fallback?: string[] }
  | { from: "signatureField"; field: string }
  | { from: "body"; path: string }
  | { from: "url" }
  | { from: "constant"; value: string };

interface Signed {
  encoding: "hex" | "base64" | "base64url";
  signatureHeader: string;
  additionalSignatureHeaders?: string[];
  signature?: {
    itemSeparator?: string;
    groupSeparator?: string;
    fieldSeparator?: string;
    field?: string;
    firstField?: string;
    trim?: boolean;
  };
  timestamp?: {
    source: ValueSource;
    unit?: "seconds" | "milliseconds" | "either";
    format?: "unix" | "iso8601" | "http-date";
    toleranceSeconds?: number;
  };
  signingString: "raw" | { template: string; vars?: Record<string, ValueSource> };
}

interface Hmac extends Signed {
  scheme: "hmac";
  algorithm: "sha1" | "sha256" | "sha512";
  secret?: { encoding?: "utf8" | "base64" | "hex"; stripPrefix?: string };
}

/** The form in which a provider hands out its public key. */
export type PublicKeyEncoding = "pem" | "spki-der-base64" | "raw-hex" | "raw-base64";

interface Asymmetric extends Signed {
  scheme: "asymmetric";
  algorithm: "ed25519" | "ecdsa-p256" | "ecdsa-p384" | "rsa-sha256";
  prehash?: "sha256";
  publicKeyEncoding?: PublicKeyEncoding;
}

type Token =
  | { scheme: "shared-secret"; placement: "header" | "body"; fieldName: string }
  | { scheme: "shared-secret"; placement: "bearer" | "basic" }
  | { scheme: "url-secret"; placement: "query"; paramName: string };

/** What every source takes, preset or custom. */
export interface ReceptionOptions {
  /** A GET is a delivery, whose event is the fields of its query. */
  acceptGet?: boolean;
  /** The query is neither stored nor a part of what makes a duplicate. */
  ignoreQuery?: boolean;
}

/** What any custom source may add: dedupe, batches, handshakes and answers. */
export interface CustomSourceOptions extends ReceptionOptions {
  idempotencyField?: { from: "header" | "body"; name: string };
  eventTypeHeader?: string;
  formPayload?: { field: string };
  batch?: { path?: string };
  handshake?: {
    matchPath: string;
    matchValue: string;
    respondPath?: string;
    respondStatus?: 200 | 204;
  };
  getHandshake?: {
    tokenParam: string;
    challengeParam: string;
    matchParam?: string;
    matchValue?: string;
  };
  verifyToken?: string;
  response?: {
    acceptedStatus?: 200 | 202 | 204;
    acceptedBody?: "json" | "empty";
    rejectedStatus?: 400 | 401 | 403;
  };
  setupPrompt?: string;
}

/** A whole custom source: one way to verify, and its options. */
export type CustomSourceConfig = (Hmac | Asymmetric | Token) & CustomSourceOptions;
