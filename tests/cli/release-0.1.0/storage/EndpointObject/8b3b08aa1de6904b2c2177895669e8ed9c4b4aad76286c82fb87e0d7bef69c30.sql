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
INSERT INTO documents VALUES ('config', '{"declaredId":"shop","status":"active","version":1,"retiredTicket":0,"idNonce":[193,107,119,118,39,74,47,250],"urlNonce":[141,240,188,35,119,231,215,211,86,132,153,227,243,24,99,201],"firstWaiter":1,"firstDelivery":1,"createdAt":1798884097960,"updatedAt":1798884097960,"definition":{"source":"stripe","metadata":null,"tenantId":null,"externalRef":null,"resume":null,"subscribers":[{"id":"ledger","filter":"event.id == ''evt_paid''","target":{"url":"https://app.example.com/ledger"}}],"dedupeWindowMs":null},"secrets":[{"sealed":"v1.P6aJaJZxfQ1cBGhEqAY/qPrfOq7s+UWqtV846onmoz5kUucEmHl+0U684EuwHNwsJiykTlM=","until":null}],"offeredSecret":null,"isOfferContested":false}');
INSERT INTO documents VALUES ('counters', '{"waiting":5,"lastWaiter":6,"grant":{"epoch":3,"total":1000,"limit":1000000},"talliedThrough":0,"firstKept":0,"droppedThrough":null,"unsweptSince":1798884097960,"sweepAgainAt":null}');
INSERT INTO shapes VALUES (1, '["event.data.object.metadata.orderId"]');
INSERT INTO waiters VALUES (1, X'2082C74104C41614', NULL, 'waiting', '1:Fp3i2EAl/dYmpz1dm2NTQ8Oo', X'894199424DEA9CDC2438899A8F7A8CFC', 4503599627370496, 1798884097960, 1798970497960, NULL, NULL, NULL, NULL, '[{"target":{"url":"https://app.example.com/resume?token=paid"}}]', '{"endpointId":"wh_aencucid3g73egtmc56faaaaaaaabqllo53cosrp7l2e2klkqvdwyuq","expected":{"event.data.object.metadata.orderId":"paid"},"writtenMatch":{"event.data.object.metadata.orderId":"paid"},"writtenFilter":null,"tags":["webhook:shop"],"context":"paid","afterDelivery":0}');
INSERT INTO waiters VALUES (2, X'33DBC8D46F0C678B', NULL, 'waiting', '1:AhXC50+Cq3lkFeKApyus8qCK', NULL, 4503599627370496, 1798884097960, 1798970497960, NULL, NULL, NULL, NULL, '[{"target":{"orchestrator":"app"}}]', '{"endpointId":"wh_aencucid3g73egtmc56faaaaaaaabqllo53cosrp7l2e2klkqvdwyuq","expected":{"event.data.object.metadata.orderId":"named"},"writtenMatch":{"event.data.object.metadata.orderId":"named"},"writtenFilter":null,"tags":["webhook:shop"],"context":"named","afterDelivery":0}');
INSERT INTO waiters VALUES (3, X'F3D92A2DDFE030B8', X'8CE04722EDB840278360C9683AD2DED8', 'waiting', NULL, NULL, 4503599627370496, 1798884097960, 1798970497960, NULL, NULL, NULL, NULL, '[{"target":{"url":"https://app.example.com/resume?token=job"}}]', '{"endpointId":"wh_aencucid3g73egtmc56faaaaaaaabqllo53cosrp7l2e2klkqvdwyuq","expected":{},"writtenMatch":null,"writtenFilter":null,"tags":["webhook:shop"],"context":"job","afterDelivery":0}');
INSERT INTO waiters VALUES (4, X'0A737CA9D985ED10', NULL, 'waiting', '1:t0BzsCbIpZyz/SbGZ7HwscI+', NULL, 4503599627370496, 1798884097960, 1798970497960, NULL, NULL, NULL, NULL, '[]', '{"endpointId":"wh_aencucid3g73egtmc56faaaaaaaabqllo53cosrp7l2e2klkqvdwyuq","expected":{"event.data.object.metadata.orderId":"polled"},"writtenMatch":{"event.data.object.metadata.orderId":"polled"},"writtenFilter":null,"tags":["webhook:shop"],"context":"polled","afterDelivery":0}');
INSERT INTO waiters VALUES (5, X'FC044C88C98B9835', NULL, 'waiting', '1:vVA1Awf7CIL8KOaL2pFjGJKw', NULL, 4503599627370496, 1798884097960, 1798970497960, NULL, NULL, NULL, NULL, '[{"target":{"url":"https://app.example.com/resume?token=cancelled"}}]', '{"endpointId":"wh_aencucid3g73egtmc56faaaaaaaabqllo53cosrp7l2e2klkqvdwyuq","expected":{"event.data.object.metadata.orderId":"cancelled"},"writtenMatch":{"event.data.object.metadata.orderId":"cancelled"},"writtenFilter":null,"tags":["webhook:shop"],"context":"cancelled","afterDelivery":0}');
INSERT INTO waiters VALUES (6, X'69D7CE4FCF089C24', NULL, 'resumed', '1:8njvYIcZMiyA3YW/UCygQBJu', NULL, 4503599627370496, 1798884097960, 1798970497960, 1798884097960, 1, 'whd_aencucid3g73egtmc56faaiaaaaabs4pn4brjqsgf4cqflh57fw7ooy', NULL, '[{"target":{"url":"https://app.example.com/resume?token=owed"},"callback":1}]', '{"endpointId":"wh_aencucid3g73egtmc56faaaaaaaabqllo53cosrp7l2e2klkqvdwyuq","expected":{"event.data.object.metadata.orderId":"owed"},"writtenMatch":{"event.data.object.metadata.orderId":"owed"},"writtenFilter":null,"tags":["webhook:shop"],"context":"owed","afterDelivery":0}');
INSERT INTO deliveries VALUES (1, X'CB8F6F0314C2462F', 1798884097960, 'routed', 1, 0, NULL, NULL, X'BD623BD9DA8421CE2C83B2C05FC87DC7', 1799488897960, 1, NULL, 159, X'7B2268656164657273223A7B22616363657074223A222A2F2A222C226163636570742D656E636F64696E67223A22677A69702C206465666C617465222C226163636570742D6C616E6775616765223A222A222C22636F6E6E656374696F6E223A226B6565702D616C697665222C22636F6E74656E742D6C656E677468223A22313539222C22636F6E74656E742D74797065223A226170706C69636174696F6E2F6A736F6E222C22686F7374223A223132372E302E302E313A3431383935222C227365632D66657463682D6D6F6465223A22636F7273222C22757365722D6167656E74223A226E6F6465227D2C22656E64706F696E74223A7B226964223A2277685F61656E6375636964336737336567746D63353666616161616161616162716C6C6F3533636F737270376C3265326B6C6B71766477797571222C226465636C617265644964223A2273686F70222C226D65746164617461223A7B7D7D2C22736F75726365223A22737472697065222C22626F647948617368223A2238653462653232363633346464633461306662656331633035633438613533353737356531353732396462336432623161626462623161346631303939303833222C2265787465726E616C4964223A226576745F63663862313230622D646434622D346636372D396437362D613739636438613835373264222C22726F75746573223A5B7B2273756273637269626572223A226C6564676572222C22726561736F6E223A22606576656E742E6964203D3D20276576745F7061696427602069732066616C73653A20666F756E64206576745F63663862313230622D646434622D346636372D396437362D613739636438613835373264227D5D7D', X'7B226964223A226576745F63663862313230622D646434622D346636372D396437362D613739636438613835373264222C2274797065223A227061796D656E745F696E74656E742E737563636565646564222C2264617461223A7B226F626A656374223A7B226964223A2270695F31222C22616D6F756E74223A343230302C226D65746164617461223A7B226F726465724964223A226F776564227D7D7D7D');
INSERT INTO callbacks VALUES (1, X'2140007C74571E89', 'pending', 'https://app.example.com', 1, 1798884097960, 1798884097960, 1798884098904, 0, 1, 1798884097960, 1, 'HTTP 503', '{"target":{"url":"https://app.example.com/resume?token=owed"},"subject":{"waiters":{"status":"resumed","waiters":[6],"batch":false}},"deliveryId":"whd_aencucid3g73egtmc56faaiaaaaabs4pn4brjqsgf4cqflh57fw7ooy","omitEvent":false}');
INSERT INTO _cf_METADATA VALUES (1, 1798884099526000000);
