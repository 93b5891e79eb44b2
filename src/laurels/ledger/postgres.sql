-- name: migration_1
-- The tables of sqlite.sql, in a schema of their own.
-- CREATE SCHEMA IF NOT EXISTS would need the right to create one, even if an administrator has made it.
DO $$ BEGIN IF to_regnamespace('laurels') IS NULL THEN CREATE SCHEMA laurels; END IF; END $$;
CREATE TABLE format (version INTEGER NOT NULL);
INSERT INTO format VALUES (0);
CREATE TABLE head (only_row BOOLEAN PRIMARY KEY CHECK (only_row));
INSERT INTO head VALUES (TRUE);
CREATE TABLE settings (name TEXT PRIMARY KEY, value BYTEA NOT NULL);
CREATE TABLE log (
    position BIGINT PRIMARY KEY,
    token BIGINT NOT NULL,
    stream BIGINT NOT NULL,
    checksum BIGINT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX log_by_stream ON log (stream, (position + 0));
CREATE TABLE items (key BIGINT PRIMARY KEY, checksum BIGINT NOT NULL, body BYTEA NOT NULL);
-- Bodies are packed already, and compressing them again would be done while the head is locked.
ALTER TABLE log ALTER body SET STORAGE EXTERNAL;
ALTER TABLE items ALTER body SET STORAGE EXTERNAL;

-- name: tables
SELECT tablename::TEXT FROM pg_tables WHERE schemaname = 'laurels' ORDER BY 1;

-- name: format
SELECT version FROM laurels.format;

-- name: set_format
UPDATE laurels.format SET version = {version};

-- name: fsync
SELECT current_setting('fsync')::BOOLEAN;

-- name: begin
-- Whatever the server's defaults, each statement sees what was committed before it began.
BEGIN ISOLATION LEVEL READ COMMITTED;

-- name: set_up_commit
-- A commit waits for the disk and for any synchronous standby. No setting outlasts the transaction, as poolers
-- require. A server that hangs while it holds a lock loses it after 30 seconds.
SELECT set_config('lock_timeout', '10s', TRUE),
    set_config('idle_in_transaction_session_timeout', '30s', TRUE),
    CASE WHEN current_setting('synchronous_commit') <> 'remote_apply'
        THEN set_config('synchronous_commit', 'on', TRUE) END;

-- name: lock_head
-- Positions are assigned under this lock, since a sequence leaves gaps and commits its values out of order.
-- The row is never changed, so a long backup leaves no dead versions of it to step over. Locking it is
-- logged, so even a commit that adds nothing waits until all that it has read is on the standby.
SELECT FROM laurels.head FOR UPDATE;

-- name: lock_tables
-- For all tables but the log and the items. The number is "laurels" in ASCII.
SET LOCAL search_path = laurels;
SELECT pg_advisory_xact_lock(30506454543068275);

-- name: no_timeouts
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL statement_timeout = 0;

-- name: begin_snapshot
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET LOCAL search_path = laurels;

-- name: server_time
SELECT CAST(EXTRACT(epoch FROM clock_timestamp()) * 1000000 AS bigint);

-- name: stream_entries
-- `position + 0` forces the planner to use log_by_stream, so a quiet board skips a busy one's entries.
SELECT position, token, stream, body, checksum FROM laurels.log
WHERE stream = ? AND position + 0 > ? AND position + 0 <= ? ORDER BY position + 0 LIMIT ?;

-- name: entries_at
SELECT position, token, stream, body, checksum FROM laurels.log
WHERE position = ANY(?::BIGINT[]) ORDER BY position;

-- name: redact
UPDATE laurels.log SET body = new.body, checksum = new.checksum
FROM (VALUES (?, ?, ?, ?, ?)) AS new (position, token, stream, body, checksum)
WHERE (log.position, log.token, log.stream) = (new.position, new.token, new.stream);

-- name: items
SELECT key, body, checksum FROM laurels.items WHERE key = ANY(?::BIGINT[]);
