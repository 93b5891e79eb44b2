-- SQL that SQLite and PostgreSQL share. `laurels.` is PostgreSQL's schema, and is removed for SQLite.
-- Migrations run with that schema on the search path. The first is in sqlite.sql and postgres.sql.

-- name: migration_2
-- Format 2 has new kinds of entry and item, in the same tables.
SELECT 1;

-- name: migration_3
-- The delivery queue. Most ledgers of formats 1 and 2 already have these tables.
-- Times are microseconds since 1970. Players appear only as numbers, so an erasure has nothing to remove here.

-- One row while deliveries are held.
CREATE TABLE IF NOT EXISTS delivery_pause (paused INTEGER PRIMARY KEY);

-- A digest or a webhook.
CREATE TABLE IF NOT EXISTS targets (
    target TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    settings TEXT NOT NULL,
    -- Everything up to here is enqueued: an instant for a digest, a log position for a webhook.
    covered BIGINT NOT NULL,
    -- The rate limit allows the next send at this time.
    free_at BIGINT NOT NULL DEFAULT 0,
    -- The receiver asked us to wait until this time.
    held_until BIGINT NOT NULL DEFAULT 0,
    disabled TEXT,
    UNIQUE (kind, name)
);

-- One sending of a digest, or one event for a webhook.
CREATE TABLE IF NOT EXISTS runs (
    run TEXT PRIMARY KEY,
    target TEXT NOT NULL,
    plan TEXT NOT NULL,
    started BIGINT NOT NULL,
    -- When a slice was last claimed.
    served BIGINT NOT NULL,
    -- Counts the claims of all runs, so that the run with the lowest has waited longest.
    turn BIGINT NOT NULL DEFAULT 0,
    -- Slices that are neither done nor dead.
    pending BIGINT NOT NULL,
    sent BIGINT NOT NULL DEFAULT 0,
    dead BIGINT NOT NULL DEFAULT 0,
    skipped BIGINT NOT NULL DEFAULT 0,
    halted TEXT,
    error TEXT
);
CREATE INDEX IF NOT EXISTS runs_by_target ON runs (target, started);
CREATE INDEX IF NOT EXISTS runs_pending ON runs (turn) WHERE pending > 0;
CREATE INDEX IF NOT EXISTS runs_with_dead ON runs (dead) WHERE dead > 0;

-- A batch of a run's players. Members that fail move to a new part of the same slice.
CREATE TABLE IF NOT EXISTS slices (
    run TEXT NOT NULL,
    slice BIGINT NOT NULL,
    part TEXT NOT NULL DEFAULT '',
    -- NULL for a dead letter. A lease postpones it, so an abandoned slice becomes due again.
    due BIGINT,
    -- A new random value for each claim. A write that gives an older one is ignored.
    lease TEXT,
    attempts BIGINT NOT NULL DEFAULT 0,
    -- The place in the whole slice of this part's first member, and how many of its members are done.
    origin BIGINT NOT NULL DEFAULT 0,
    done BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (run, slice, part)
);
CREATE INDEX IF NOT EXISTS slices_due ON slices (run, due);

-- Packed player numbers, fixed before the first send. Apart from `slices`, whose rows change often.
CREATE TABLE IF NOT EXISTS slice_members (
    run TEXT NOT NULL,
    slice BIGINT NOT NULL,
    part TEXT NOT NULL,
    members BYTEA NOT NULL,
    PRIMARY KEY (run, slice, part)
);

-- Addresses that a provider says are dead, by hash, until a process that can write the log drops them.
CREATE TABLE IF NOT EXISTS dead_devices (
    player BIGINT NOT NULL,
    address_hash TEXT NOT NULL,
    dead_since BIGINT NOT NULL,
    PRIMARY KEY (player, address_hash, dead_since)
);

-- Of `settings`, so that a flipped bit cannot send a digest to another address.
ALTER TABLE targets ADD checksum BIGINT;

-- name: targets_without_checksum
SELECT target, settings FROM laurels.targets WHERE checksum IS NULL;

-- name: set_target_checksum
UPDATE laurels.targets SET checksum = ? WHERE target = ?;

-- name: add_setting
INSERT INTO laurels.settings VALUES (?, ?) ON CONFLICT DO NOTHING;

-- name: settings
SELECT name, value FROM laurels.settings;

-- name: head
SELECT position, token FROM laurels.log ORDER BY position DESC LIMIT 1;

-- name: token_at
SELECT token FROM laurels.log WHERE position = ?;

-- name: news
-- The first row is the caller's own last entry. Its token shows that the other rows continue the same log.
SELECT position, token, stream, CASE WHEN position > ? THEN body END, checksum FROM laurels.log
WHERE position >= ? ORDER BY position LIMIT ?;

-- name: entries
SELECT position, token, stream, body, checksum FROM laurels.log WHERE position > ? ORDER BY position LIMIT ?;

-- name: append
INSERT INTO laurels.log (position, token, stream, body, checksum) VALUES (?, ?, ?, ?, ?);

-- name: remove
DELETE FROM laurels.log WHERE position BETWEEN ? AND ?;

-- name: item_keys
SELECT key FROM laurels.items WHERE key > ? AND key < ? ORDER BY key LIMIT ?;

-- name: put_item
INSERT INTO laurels.items (key, body, checksum) VALUES (?, ?, ?)
ON CONFLICT (key) DO UPDATE SET body = excluded.body, checksum = excluded.checksum;

-- name: delete_item
DELETE FROM laurels.items WHERE key = ?;
