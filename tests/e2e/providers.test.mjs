import assert from "node:assert/strict";
import { sign } from "node:crypto";
import { describe, test } from "node:test";
import * as trigger from "@trigger.dev/core/webhooks";
import { evidenceByPreset } from "./providers/documented.mjs";
import { otherSenders } from "./providers/other-senders.mjs";
import { pinnedSenders } from "./providers/pinned-senders.mjs";
import { braintreeTesting } from "./providers/proof-senders.mjs";
import { checkProvider, connect, post } from "./providers/provider.mjs";
import { signAsFal } from "./providers/senders/ai.mjs";
import { senders } from "./providers/senders.mjs";
import { hex, keyPair, pemKey, rawKey, sha256, spkiKey } from "./providers/signing.mjs";
import { basic, inQuery, token } from "./providers/styles.mjs";
import { assertError, deploy, newKey } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

// A refusal can take a second, so many are sent at once.
const TOGETHER = { concurrency: 32 };
const app = await deploy();

describe("each preset takes its provider's deliveries and no others", TOGETHER, () => {
  const { fal: _needsKeyServer, ...rest } = senders;
  const usual = Object.entries(rest).map(([name, sender]) => [name, name, sender]);
  for (const [name, source, sender] of [...usual, ...otherSenders]) {
    test(name, async () => checkProvider(app, await connect(app, source, sender)));
  }

  test("no preset is left out", () => {
    const documented = [...evidenceByPreset().keys()];
    const tested = Object.keys({ ...senders, ...pinnedSenders });
    assert.deepEqual(documented, [...tested, "approval", "unsigned"].sort());
  });

  test("a waiter matches inside Braintree's own sample of a notification", async () => {
    const { endpoint, key } = await connect(app, "braintree");
    const match = { "event.notification.subject.subscription.id": "sub-7" };
    const waiter = await endpoint.create({ match });
    const sample = await braintreeTesting(key).sampleNotification(
      "subscription_went_past_due",
      "sub-7",
    );
    await post({ url: endpoint.url, body: new URLSearchParams(sample) });
    assert.match((await app.read(waiter)).result.output.event, /<kind>subscription_went_past_due</);
  });

  test("a waiter matches on the id that Mercado Pago signs", async () => {
    const provider = await connect(app, "mercado-pago");
    const waiter = await provider.endpoint.create({ match: { "query.data.id": "123456" } });
    await provider.deliver({ event: {} });
    assert.ok((await app.read(waiter)).result.ok);
  });

  test("unsigned takes a POST to a waiter's own URL, and nothing else", async () => {
    const endpoint = await app.endpoint({ source: "unsigned", secret: undefined });
    const waiter = await endpoint.create();
    const [shared, preview] = await Promise.all([
      post({ url: endpoint.url, body: "{}" }),
      post({ url: waiter.url, method: "GET" }),
    ]);
    assert.deepEqual([shared.status, preview.status], [404, 200]);
    assert.deepEqual(await endpoint.deliveries(), []);

    await post({ url: waiter.url, body: '{"done":true}' });
    assert.deepEqual((await app.read(waiter)).result.output.event, { done: true });
  });
});

describe("fal's published keys", TOGETHER, () => {
  async function connectFal(status = () => 200) {
    const keys = [];
    const server = await app.receiver(() => ({ status: status(), body: JSON.stringify({ keys }) }));
    const source = { preset: "fal", userId: "user-1", jwksUrl: `${server.url}/jwks.json` };
    const provider = await connect(app, source);
    const publish = (key) =>
      keys.push({ kty: "OKP", crv: "Ed25519", x: rawKey(key).toString("base64url") });
    publish(senders.fal.credentials().key);
    publish(provider.key);
    return { provider, server, publish };
  }

  test("verify its deliveries and no others", async () => {
    await checkProvider(app, (await connectFal()).provider);
  });

  test("are fetched once for many deliveries", async () => {
    const { provider, server } = await connectFal();
    for (const n of [1, 2, 3]) await provider.deliver({ event: { n } });
    assert.equal(server.requests.length, 1);
  });

  test("are fetched again when fal signs with a new one", async () => {
    const { provider, publish } = await connectFal();
    await provider.deliver({ event: {} });
    const { key } = senders.fal.credentials();
    publish(key);
    await eventually(async () => (await provider.send({ key, event: {} })).status === 200);
  });

  test("do not admit another customer's deliveries", async () => {
    const { provider } = await connectFal();
    provider.sender = { sign: (message) => signAsFal(message, "user-2") };
    const { status, body } = await provider.send({ event: {} });
    assert.deepEqual([status, body.reason], [400, "wrong_account"]);
  });

  test("are not fetched by every delivery while that fails", async () => {
    const { provider, server } = await connectFal(() => 500);
    const startedAt = Date.now();
    const answers = await Promise.all(
      Array.from({ length: 40 }, () => provider.send({ event: {} })),
    );
    assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([503]));
    // Once a second, however long this machine took.
    assert.ok(server.requests.length <= 1 + (Date.now() - startedAt) / 1_000);
  });

  test("when they cannot be fetched, fal is told to try again", async () => {
    let status = 500;
    const { provider } = await connectFal(() => status);
    assert.equal((await provider.send({ event: {} })).status, 503);
    status = 200;
    await eventually(async () => (await provider.send({ event: {} })).status === 200);
  });
});

describe("a custom source takes its sender's deliveries and no others", TOGETHER, () => {
  const check = (name, source, sender) =>
    test(name, async () => {
      const repeatsAreNew = source.scheme.endsWith("-secret") && !source.idempotencyField;
      await checkProvider(app, await connect(app, source, { ...sender, repeatsAreNew }));
    });

  const signed = {
    encoding: "hex",
    signatureHeader: "Acme-Signature",
    signature: { itemSeparator: ",", fieldSeparator: "=", field: "v1" },
    timestamp: { source: { from: "signatureField", field: "t" }, toleranceSeconds: 300 },
    signingString: { template: "{timestamp}.{body}" },
  };
  const signing = (credentials, signature) => ({
    credentials,
    timed: true,
    sign: ({ key, seconds, body }) => ({
      "acme-signature": `t=${seconds},v1=${signature(key, `${seconds}.${body}`)}`,
    }),
  });

  for (const [algorithm, encoding] of [
    ["sha1", "utf8"],
    ["sha256", "base64"],
    ["sha512", "hex"],
  ]) {
    const credentials = () => {
      const key = Buffer.from(newKey());
      return { key, secret: `k_${key.toString(encoding)}` };
    };
    check(
      `hmac: ${algorithm}, with a ${encoding} secret`,
      { scheme: "hmac", algorithm, ...signed, secret: { encoding, stripPrefix: "k_" } },
      signing(credentials, (key, text) => hex(key, text, algorithm)),
    );
  }

  const [p256, p384] = [
    ["ec", { namedCurve: "P-256" }],
    ["ec", { namedCurve: "P-384" }],
  ];
  const rsa = ["rsa", { modulusLength: 2048 }];
  const pkcs1 = (key) => key.export({ type: "pkcs1", format: "pem" });
  const oneLine = (key) => pemKey(key).replaceAll("\n", "\\n");
  const crlf = (key) => pemKey(key).replaceAll("\n", "\r\n");
  const rawBase64 = (key) => rawKey(key).toString("base64");
  const publicKeys = [
    ["PEM", { algorithm: "ed25519" }, [pemKey], null],
    ["raw", { algorithm: "ed25519", publicKeyEncoding: "raw-base64" }, [rawBase64], null],
    ["PEM on one line", { algorithm: "ecdsa-p256" }, [oneLine, ...p256], "sha256"],
    ["r‖s signatures", { algorithm: "ecdsa-p256" }, [pemKey, ...p256], "sha256", "ieee-p1363"],
    [
      "SPKI",
      { algorithm: "ecdsa-p384", publicKeyEncoding: "spki-der-base64" },
      [spkiKey, ...p384],
      "sha384",
    ],
    ["PKCS #1", { algorithm: "rsa-sha256" }, [pkcs1, ...rsa], "sha256"],
    ["prehashed", { algorithm: "rsa-sha256", prehash: "sha256" }, [crlf, ...rsa], "sha256"],
  ];
  for (const [name, config, pair, hash, dsaEncoding] of publicKeys) {
    const signature = (key, text) => {
      const message = config.prehash ? Buffer.from(sha256(text), "hex") : Buffer.from(text);
      return sign(hash, message, { key, dsaEncoding }).toString("hex");
    };
    const source = { scheme: "asymmetric", ...signed, ...config };
    check(
      `${config.algorithm}: ${name}`,
      source,
      signing(() => keyPair(...pair), signature),
    );
  }

  const shown = {
    header: token((key) => ({ "x-key": key })),
    bearer: token((key) => ({ authorization: `Bearer ${key}` })),
    basic,
    body: { ...token(() => ({})), body: (it) => JSON.stringify({ ...it.event, "X-Key": it.key }) },
  };
  for (const [placement, sender] of Object.entries(shown)) {
    const source = { scheme: "shared-secret", placement, fieldName: "X-Key" };
    check(`shared-secret: ${placement}`, source, sender);
  }
  check(
    "url-secret",
    { scheme: "url-secret", placement: "query", paramName: "key" },
    inQuery("key"),
  );

  test("every config that Trigger.dev ships is taken as it is", async () => {
    const shared = Object.entries(trigger).filter(([name]) => /^[a-z].*VerifierConfig$/.test(name));
    const configs = [
      ...shared.map(([, build]) => build()),
      ...Object.values(trigger.webhookProviderConfigs).map(({ config }) => config()),
    ];
    assert.ok(configs.length > 30);
    for (const source of configs) {
      assert.equal((await app.put("/endpoints/theirs", { source })).source, "custom");
    }
  });

  test("a config or a secret that could never verify is refused by name", async () => {
    const source = { scheme: "hmac", algorithm: "sha256", ...signed, timestamp: undefined };
    const put = (fields) => app.api("PUT", "/endpoints/never", fields);
    assertError(await put({ source }), 400, "invalid_request", "source.signingString.template");
    assertError(await put({ source: "svix", secret: "whsec_?" }), 400, "invalid_request", "base64");
  });
});
