CREATE TABLE schema_version (version INTEGER NOT NULL);
CREATE TABLE endpoints (
        declared_id TEXT PRIMARY KEY,
        ticket      INTEGER NOT NULL,
        epoch       INTEGER NOT NULL DEFAULT 0,
        total       INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
CREATE TABLE counter (last INTEGER NOT NULL);
INSERT INTO schema_version VALUES (1);
INSERT INTO endpoints VALUES ('quiet', 2, 4, 1000);
INSERT INTO endpoints VALUES ('shop', 1, 3, 1000);
INSERT INTO counter VALUES (4);
