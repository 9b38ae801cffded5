CREATE TABLE board (
    version integer NOT NULL,
    key bytea NOT NULL,     -- the ML-DSA-44 key of the board or mirror that writes here
    size bigint NOT NULL,
    root bytea NOT NULL,    -- the RFC 9162 root over all records
    clock bigint NOT NULL   -- no checkpoint bears a later time
);

CREATE TABLE records (
    position bigint PRIMARY KEY,
    id bytea NOT NULL,
    leaf bytea NOT NULL,
    time bigint NOT NULL,
    file text,
    mark text,
    length bigint NOT NULL,
    prefix bytea NOT NULL,  -- the start of the record, so that a restart need not read the rest
    bytes bytea NOT NULL
);
-- Ciphertexts do not compress.
ALTER TABLE records ALTER bytes SET STORAGE EXTERNAL, ALTER prefix SET STORAGE PLAIN;

CREATE TABLE notes (
    name text PRIMARY KEY,  -- a mark, or a word in capitals
    note text NOT NULL      -- mostly a checkpoint with its mirrors' lines
);
ALTER TABLE notes ALTER note SET STORAGE EXTERNAL;

CREATE TABLE cosignatures (
    mark text NOT NULL,
    signer bigint NOT NULL,
    line text NOT NULL,
    PRIMARY KEY (mark, signer)
);
