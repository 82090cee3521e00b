/** How a provider that has no preset signs its requests. The Worker checks every field. */

type RequestField =
  | { from: "header"; name: string; fallback?: string[] }
  | { from: "query"; name: string }
  | { from: "body"; path: string };

type SignedField = RequestField | { from: "signatureField"; field: string };

type ValueSource =
  | SignedField
  | { from: "url" }
  | { from: "constant"; value: string }
  | { from: "optional"; value: SignedField; before?: string; after?: string };

type SignaturePlace =
  | { signatureHeader: string; additionalSignatureHeaders?: string[] }
  | { signatureQuery: string }
  | { signaturePath: string };

interface SecretFormat {
  encoding?: "utf8" | "base64" | "hex" | "sha1";
  stripPrefix?: string;
}

interface Signed {
  encoding: "hex" | "base64" | "base64url";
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
  scheme: "hmac" | "digest";
  algorithm: "sha1" | "sha256" | "sha384" | "sha512";
  secret?: SecretFormat;
}

/** The form in which a provider hands out its public key. */
export type PublicKeyEncoding = "pem" | "spki-der-base64" | "raw-hex" | "raw-base64";

interface Asymmetric extends Signed {
  scheme: "asymmetric";
  algorithm: "ed25519" | "ecdsa-p256" | "ecdsa-p384" | "rsa-sha256" | "rsa-sha1";
  prehash?: "sha256";
  publicKeyEncoding?: PublicKeyEncoding;
}

type ClaimValue = string | number | boolean;

interface Jwt {
  scheme: "jwt";
  token: RequestField;
  algorithms: ("HS256" | "HS384" | "HS512" | "RS256" | "ES256" | "ES384" | "EdDSA")[];
  claims?: Record<string, ClaimValue | ClaimValue[]>;
  bodyHashClaim?: string;
  urlClaim?: string;
  timestamp?: {
    claim: string;
    unit?: "seconds" | "milliseconds" | "either";
    toleranceSeconds: number;
  };
  certificateExtensions?: string[];
  secret?: SecretFormat;
}

type PublishedKeys = (
  | { jwksUrl: string; namedIn?: RequestField }
  | { keyUrl: string; namedIn?: RequestField }
  | { certificateFolders: string[]; namedIn: RequestField }
) & { unpinned?: boolean };

type Challenge = ({ method: "GET" | "HEAD" | "OPTIONS" | "POST" } | { verified: true }) & {
  when: RequestField;
  equals?: string;
  echo?: RequestField;
  inJson?: string;
  inHeader?: string;
};

interface Wrapped {
  path: string;
  format: "base64" | "jwt";
}

type Token =
  | { scheme: "shared-secret"; placement: "header" | "body" | "element"; fieldName: string }
  | { scheme: "shared-secret"; placement: "bearer" | "basic" }
  | { scheme: "url-secret"; placement: "query"; paramName: string };

/** What every source takes, preset or custom. */
export interface ReceptionOptions {
  /** A GET is a delivery, whose event is the fields of its query. */
  acceptGet?: boolean;
  /** The query is neither stored nor a part of what makes a duplicate. */
  ignoreQuery?: boolean;
}

/** What any custom source may add: keys, pins, wrappings, dedupe, batches, handshakes and answers. */
export interface CustomSourceOptions extends ReceptionOptions {
  keys?: PublishedKeys;
  pins?: { source: RequestField; oneOf: string[] }[];
  requireUrlToken?: boolean;
  envelope?: Wrapped;
  wrapped?: Wrapped[];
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
  challenges?: Challenge[];
  echoHeaders?: string[];
  offeredSecretHeader?: string;
  response?: {
    acceptedStatus?: 200 | 202 | 204;
    acceptedBody?: "json" | "empty";
    rejectedStatus?: 400 | 401 | 403;
  };
  setupPrompt?: string;
}

/** A whole custom source: one way to verify, and its options. */
export type CustomSourceConfig = (((Hmac | Asymmetric) & SignaturePlace) | Jwt | Token) &
  CustomSourceOptions;
