-- name: migration_1
-- The tables of sqlite.sql, in a schema of their own. Everything here is run with it on the search path.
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

-- name: migration_2
-- Format 2 has new kinds of entry and item, in the same tables.
SELECT 1;

-- name: add_schema
CREATE SCHEMA laurels;

-- name: has_schema
SELECT to_regnamespace('laurels') IS NOT NULL;

-- name: tables
SELECT tablename::TEXT FROM pg_tables WHERE schemaname = 'laurels' ORDER BY 1;

-- name: format
SELECT version FROM laurels.format;

-- name: set_format
UPDATE laurels.format SET version = ?;

-- name: fsync
SELECT current_setting('fsync')::BOOLEAN;

-- name: begin
-- Whatever the server's defaults: each statement sees what was committed before it began, and a commit
-- waits for the disk and for any synchronous standby. Nothing outlasts the transaction, as poolers require.
-- A server that hangs while it holds a lock loses it after 30 seconds.
BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT set_config('lock_timeout', '10s', TRUE),
    set_config('idle_in_transaction_session_timeout', '30s', TRUE),
    CASE WHEN current_setting('synchronous_commit') <> 'remote_apply'
        THEN set_config('synchronous_commit', 'on', TRUE) END;

-- name: lock_head
-- Positions are given out under this lock, since a sequence leaves gaps and shows its values out of order.
-- The row is never changed, so a long backup leaves no dead versions of it to step over. Locking it is
-- logged, so even a commit that adds nothing waits until all that it has read is on the standby.
SELECT FROM laurels.head FOR UPDATE;

-- name: lock_tables
-- For all tables but the log and the items. The number is "laurels" in ASCII.
SET LOCAL search_path = laurels;
SELECT pg_advisory_xact_lock(30506454543068275);

-- name: take_time
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL statement_timeout = 0;

-- name: begin_snapshot
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET LOCAL search_path = laurels;

-- name: add_secret
INSERT INTO laurels.settings VALUES ('secret', ?);

-- name: secret
SELECT value FROM laurels.settings WHERE name = 'secret';

-- name: head
SELECT position, token FROM laurels.log ORDER BY position DESC LIMIT 1;

-- name: server_time
SELECT CAST(EXTRACT(epoch FROM clock_timestamp()) * 1000000 AS bigint);

-- name: token_at
SELECT token FROM laurels.log WHERE position = ?;

-- name: news
-- The first row is the caller's own last entry, for its token: so one snapshot shows that the rest follow it.
SELECT position, token, stream, CASE WHEN position > {after} THEN body END, checksum FROM laurels.log
WHERE position >= {after} ORDER BY position LIMIT {limit};

-- name: entries
SELECT position, token, stream, body, checksum FROM laurels.log WHERE position > ? ORDER BY position LIMIT ?;

-- name: stream_entries
-- Only log_by_stream serves `position + 0`, so whatever the statistics a quiet board skips a busy one's entries.
SELECT position, token, stream, body, checksum FROM laurels.log
WHERE stream = ? AND position + 0 > ? AND position + 0 <= ? ORDER BY position + 0 LIMIT ?;

-- name: entries_at
SELECT position, token, stream, body, checksum FROM laurels.log
WHERE position = ANY(?::BIGINT[]) ORDER BY position;

-- name: append
INSERT INTO laurels.log (position, token, stream, body, checksum) VALUES (?, ?, ?, ?, ?);

-- name: redact
UPDATE laurels.log SET body = new.body, checksum = new.checksum
FROM (VALUES (?, ?, ?, ?, ?)) AS new (position, token, stream, body, checksum)
WHERE (log.position, log.token, log.stream) = (new.position, new.token, new.stream);

-- name: remove
DELETE FROM laurels.log WHERE position BETWEEN ? AND ?;

-- name: item_keys
SELECT key FROM laurels.items WHERE key > ? AND key < ? ORDER BY key LIMIT ?;

-- name: items
SELECT key, body, checksum FROM laurels.items WHERE key = ANY(?::BIGINT[]);

-- name: put_item
INSERT INTO laurels.items (key, body, checksum) VALUES (?, ?, ?)
ON CONFLICT (key) DO UPDATE SET body = excluded.body, checksum = excluded.checksum;

-- name: delete_item
DELETE FROM laurels.items WHERE key = ?;
