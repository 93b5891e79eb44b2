-- name: migration_1
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE log (
    position INTEGER PRIMARY KEY,
    token INTEGER NOT NULL,
    stream INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX log_by_stream ON log (stream);
CREATE TABLE items (key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, body BLOB NOT NULL);

-- name: connection_settings
-- In WAL mode only FULL survives a loss of power. secure_delete zeroes what an erasure frees.
PRAGMA busy_timeout = 30000;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA cell_size_check = ON;
PRAGMA journal_size_limit = 67108864;

-- name: format
PRAGMA user_version;

-- name: set_format
PRAGMA user_version = {version};

-- name: scrub
-- Writers wait meanwhile, so the timeout is long enough for a query to end, but not for a backup.
-- The last row starts with 1 if a reader was in the way.
PRAGMA busy_timeout = 10;
PRAGMA wal_checkpoint(TRUNCATE);

-- name: columns
SELECT tables.name || '.' || columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns;

-- name: tables
SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name;

-- name: server_time
-- There is no server.
SELECT NULL;

-- name: integrity
PRAGMA integrity_check(1);

-- name: stream_entries
-- Seeks in log_by_stream, whose keys end in the position, so a quiet board skips a busy one's entries.
SELECT position, token, stream, body, checksum FROM log INDEXED BY log_by_stream
WHERE stream = ? AND position > ? AND position <= ? ORDER BY position LIMIT ?;

-- name: entries_at
SELECT position, token, stream, body, checksum FROM log
WHERE position IN (SELECT value FROM json_each(?)) ORDER BY position;

-- name: redact
UPDATE log SET body = ?4, checksum = ?5 WHERE position = ?1 AND token = ?2 AND stream = ?3;

-- name: item
SELECT key, body, checksum FROM items WHERE key = ?;

-- name: items
SELECT key, body, checksum FROM items WHERE key IN (SELECT value FROM json_each(?));

-- name: items_beside
-- The nearest row on each side of each key. If the search goes astray, the row has no body and so no checksum.
WITH nearest (key) AS (
    SELECT (SELECT iif(max(key) > asked.value, -1, max(key)) FROM items WHERE key <= asked.value)
    FROM json_each(?1) AS asked
    UNION
    SELECT (SELECT iif(min(key) < asked.value, -1, min(key)) FROM items WHERE key >= asked.value)
    FROM json_each(?1) AS asked
)
SELECT nearest.key, body, checksum FROM nearest LEFT JOIN items USING (key) WHERE nearest.key IS NOT NULL;
