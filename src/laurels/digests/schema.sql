-- The delivery queue, in SQL that SQLite and PostgreSQL share. Times are microseconds since 1970.
-- Players appear only as numbers, so erasing one leaves nothing to remove here.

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
    -- Where the next share of the rate begins.
    free_at BIGINT NOT NULL DEFAULT 0,
    -- The receiver asked for a rest until then.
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

-- A share of a run's players. Members that fail move to a new part of the same slice.
CREATE TABLE IF NOT EXISTS slices (
    run TEXT NOT NULL,
    slice BIGINT NOT NULL,
    part TEXT NOT NULL DEFAULT '',
    -- NULL for a dead letter. A lease moves it on, so an abandoned slice comes due by itself.
    due BIGINT,
    -- New with each claim; every later write names it.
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
