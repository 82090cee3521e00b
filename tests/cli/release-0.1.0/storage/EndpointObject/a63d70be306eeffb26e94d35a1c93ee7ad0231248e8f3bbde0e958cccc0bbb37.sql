CREATE TABLE schema_version (version INTEGER NOT NULL);
CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE shapes (id INTEGER PRIMARY KEY, paths TEXT NOT NULL);
CREATE TABLE waiters (
        seq         INTEGER PRIMARY KEY,
        nonce       BLOB NOT NULL,
        url_nonce   BLOB,
        status      TEXT NOT NULL,
        probe       TEXT,
        key         BLOB,
        key_until   INTEGER,
        created_at  INTEGER NOT NULL,
        expires_at  INTEGER NOT NULL,
        settled_at  INTEGER,
        delivery    INTEGER,
        delivery_id TEXT,
        filter      TEXT,
        targets     TEXT NOT NULL,
        details     TEXT NOT NULL
    );
CREATE INDEX waiters_by_probe ON waiters (probe)
     WHERE status = 'waiting' AND probe IS NOT NULL;
CREATE INDEX waiters_by_expiry ON waiters (expires_at) WHERE status = 'waiting';
CREATE INDEX waiters_by_key ON waiters (key) WHERE key IS NOT NULL;
CREATE INDEX waiters_by_settlement ON waiters (settled_at) WHERE settled_at IS NOT NULL;
CREATE INDEX waiters_by_delivery ON waiters (delivery) WHERE delivery IS NOT NULL;
CREATE TABLE deliveries (
        seq           INTEGER PRIMARY KEY,
        nonce         BLOB NOT NULL,
        created_at    INTEGER NOT NULL,
        outcome       TEXT NOT NULL,
        matched       INTEGER NOT NULL DEFAULT 0,
        never_told    INTEGER NOT NULL DEFAULT 0,
        own_url_of    INTEGER,
        replay_of     INTEGER,
        dedupe_key    BLOB,
        dedupe_until  INTEGER,
        copies        INTEGER NOT NULL DEFAULT 1,
        copied_after  INTEGER,
        size          INTEGER,
        details       BLOB,
        event         BLOB
    );
CREATE INDEX deliveries_by_key ON deliveries (dedupe_key) WHERE dedupe_key IS NOT NULL;
CREATE INDEX deliveries_by_copy ON deliveries (copied_after) WHERE copied_after IS NOT NULL;
CREATE INDEX deliveries_by_original ON deliveries (replay_of) WHERE replay_of IS NOT NULL;
CREATE INDEX deliveries_never_told ON deliveries (never_told) WHERE never_told > 0;
CREATE INDEX tombstones_by_expiry ON deliveries (dedupe_until) WHERE size IS NULL;
CREATE TABLE chunks (
        delivery INTEGER NOT NULL,
        position INTEGER NOT NULL,
        bytes    BLOB NOT NULL,
        PRIMARY KEY (delivery, position)
    );
CREATE TABLE callbacks (
        seq          INTEGER PRIMARY KEY,
        nonce        BLOB NOT NULL,
        status       TEXT NOT NULL DEFAULT 'pending',
        destination  TEXT NOT NULL,
        delivery     INTEGER,
        created_at   INTEGER NOT NULL,
        updated_at   INTEGER NOT NULL,
        due_at       INTEGER NOT NULL,
        leased_until INTEGER NOT NULL DEFAULT 0,
        attempts     INTEGER NOT NULL DEFAULT 0,
        round_from   INTEGER NOT NULL,
        failures     INTEGER NOT NULL DEFAULT 0,
        last_error   TEXT,
        letter       TEXT NOT NULL
    );
CREATE INDEX pending_callbacks ON callbacks (destination, due_at) WHERE status = 'pending';
CREATE INDEX failed_callbacks ON callbacks (destination) WHERE status = 'failed';
CREATE TABLE tallies (
        hour    INTEGER NOT NULL,
        kind    TEXT NOT NULL,
        count   INTEGER NOT NULL,
        last_at INTEGER NOT NULL,
        PRIMARY KEY (hour, kind)
    ) WITHOUT ROWID;
CREATE TABLE _cf_METADATA (
        key INTEGER PRIMARY KEY,
        value BLOB
      );
INSERT INTO schema_version VALUES (1);
INSERT INTO documents VALUES ('config', '{"declaredId":"quiet","status":"active","version":1,"retiredTicket":0,"idNonce":[69,179,157,74,127,209,7,51],"urlNonce":[254,21,151,24,20,68,170,250,0,17,52,233,202,144,237,36],"firstWaiter":1,"firstDelivery":1,"createdAt":1798884097960,"updatedAt":1798884097960,"definition":{"source":"stripe","metadata":null,"tenantId":null,"externalRef":null,"resume":null,"subscribers":[],"dedupeWindowMs":null},"secrets":[{"sealed":"v1.Nwy4pGjYtYwzUrDgXEnCySbwqMCshpSSNWfl/Nke0/H8R/wLnqNNL9BKdS9gWf54dAloOKE=","until":null}],"offeredSecret":null,"isOfferContested":false}');
INSERT INTO documents VALUES ('counters', '{"waiting":2,"lastWaiter":2,"grant":{"epoch":4,"total":1000,"limit":1000000},"talliedThrough":0,"firstKept":0,"droppedThrough":null,"unsweptSince":null,"sweepAgainAt":null}');
INSERT INTO shapes VALUES (1, '["event.data.object.metadata.orderId"]');
INSERT INTO waiters VALUES (1, X'2A16DAEE5B634F25', NULL, 'waiting', '1:FZD84/dwN9LPhh/rAglqJKRP', NULL, 4503599627370496, 1798884097960, 1798884098960, NULL, NULL, NULL, NULL, '[{"target":{"url":"https://app.example.com/resume?token=soon"}}]', '{"endpointId":"wh_ahe2t4v43vwkftlh3jk54aaaaaaaarnttvfh7uihgoc2myujzuvp4vy","expected":{"event.data.object.metadata.orderId":"soon"},"writtenMatch":{"event.data.object.metadata.orderId":"soon"},"writtenFilter":null,"tags":["webhook:quiet"],"context":"soon","afterDelivery":0}');
INSERT INTO waiters VALUES (2, X'4B1E415BC7580FA2', NULL, 'waiting', '1:6XK6GkJF9beCkcQQyz75UAZH', NULL, 4503599627370496, 1798884097960, 1798884100960, NULL, NULL, NULL, NULL, '[{"target":{"url":"https://app.example.com/resume?token=later"}}]', '{"endpointId":"wh_ahe2t4v43vwkftlh3jk54aaaaaaaarnttvfh7uihgoc2myujzuvp4vy","expected":{"event.data.object.metadata.orderId":"later"},"writtenMatch":{"event.data.object.metadata.orderId":"later"},"writtenFilter":null,"tags":["webhook:quiet"],"context":"later","afterDelivery":0}');
INSERT INTO _cf_METADATA VALUES (1, 1798884099464000000);
