CREATE TABLE board (
    key BLOB NOT NULL,      -- the ML-DSA-44 key that signs checkpoints
    root BLOB NOT NULL,     -- the RFC 9162 root over all records
    clock INTEGER NOT NULL  -- no checkpoint bears a later time
) STRICT;

CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    id BLOB NOT NULL,
    leaf BLOB NOT NULL,
    time INTEGER NOT NULL,
    file TEXT,
    mark TEXT,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE cosignatures (
    mark TEXT NOT NULL,
    signer INTEGER NOT NULL,
    line TEXT NOT NULL,
    PRIMARY KEY (mark, signer)
) STRICT;
