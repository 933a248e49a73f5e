-- Times are Unix milliseconds. The id of an item or a result holds its job's number in the high 32 bits,
-- so the rows of one job lie together and need no index to be read in order or deleted.

CREATE TABLE jobs (
    no             INTEGER PRIMARY KEY AUTOINCREMENT,
    id             TEXT NOT NULL UNIQUE,
    name           TEXT NOT NULL,
    origin         TEXT NOT NULL,              -- how it was made: run, submit, api or scrape
    hidden         TEXT NOT NULL DEFAULT '',   -- importing or deleting: swept if no process holds the job's lock
    status         TEXT NOT NULL,
    open           INTEGER NOT NULL,
    stopped_reason TEXT NOT NULL,
    settings       TEXT NOT NULL,              -- JSON, with credentials until the job expires
    keep_ms        INTEGER NOT NULL,           -- negative for forever
    destination    TEXT NOT NULL,              -- JSON: where the output goes
    output         TEXT AS (coalesce(destination ->> 'file', destination ->> 'dir')),
    warnings       TEXT NOT NULL,              -- JSON array
    input_key      TEXT NOT NULL,              -- hash of the input
    resume_key     TEXT NOT NULL,              -- hash of the input and of the settings that shape results
    series         TEXT NOT NULL,              -- the history that --since compares with
    own_series     TEXT AS (CASE WHEN origin != 'api' THEN 'name:' WHEN terms ->> 'confined' THEN 'key ' || api_key || ':' ELSE 'api:' END || name),
    terms          TEXT NOT NULL,              -- JSON: the dialect, key and deadlines of a job from the API
    api_key        INTEGER AS (terms ->> 'key'),
    idempotency    TEXT AS (terms ->> 'idempotency'),
    held_micro     INTEGER NOT NULL,           -- the highest cost of its pending items, or what it has drawn
    claim_micro    INTEGER NOT NULL,           -- as much of that as its budget allows: its hold on its key's allowance
    activity       TEXT,                       -- JSON: what its worker is doing, for watchers in other processes
    announcement   TEXT NOT NULL,              -- when its closing event is written
    next_seq       INTEGER NOT NULL,           -- items from here on belong to an append that has not finished
    last_commit    INTEGER NOT NULL,
    round          INTEGER NOT NULL,           -- how often it was retried
    total          INTEGER NOT NULL,
    succeeded      INTEGER NOT NULL,
    missing        INTEGER NOT NULL,           -- the successes that answered 404 or 410
    failed         INTEGER NOT NULL,
    cancelled      INTEGER NOT NULL,
    skipped        INTEGER NOT NULL,
    credits_micro  INTEGER NOT NULL,
    bytes          INTEGER NOT NULL,
    content_bytes  INTEGER NOT NULL,
    estimate_micro INTEGER NOT NULL,
    worked_ms      INTEGER NOT NULL,
    submitted_at   INTEGER NOT NULL,
    started_at     INTEGER,
    active_at      INTEGER,                    -- when a process last worked it
    finished_at    INTEGER,                    -- every item has a result
    delivered_at   INTEGER,                    -- and the output is written and synced
    expired        INTEGER NOT NULL DEFAULT 0, -- 1 while its items and results are being deleted, 2 after
    priority       INTEGER AS (settings ->> 'priority'),
    -- It is for a server to take up, and has items to end or output to write.
    servable       INTEGER AS (origin IN ('submit', 'api') AND hidden = '' AND delivered_at IS NULL AND iif(finished_at IS NULL,
                       status != 'paused' AND total > succeeded + failed + skipped + cancelled, status != 'cancelled' AND output IS NOT NULL))
);
-- A job's row outlives its content, so no query that runs often may read them all.
CREATE INDEX jobs_by_name ON jobs (name);
CREATE INDEX jobs_unfinished ON jobs (api_key) WHERE finished_at IS NULL;
CREATE INDEX jobs_finished ON jobs (status) WHERE finished_at IS NOT NULL;
CREATE INDEX jobs_servable ON jobs (priority DESC) WHERE servable;
CREATE INDEX jobs_unswept ON jobs (no) WHERE expired < 2 OR hidden != '';
CREATE INDEX jobs_by_key ON jobs (api_key) WHERE api_key IS NOT NULL;
CREATE INDEX jobs_by_output ON jobs (output) WHERE delivered_at IS NOT NULL AND output IS NOT NULL;
CREATE INDEX jobs_by_idempotency ON jobs (idempotency) WHERE idempotency IS NOT NULL;
CREATE INDEX jobs_by_series ON jobs (series);
CREATE INDEX jobs_by_resume_key ON jobs (resume_key);

-- An item with no result is pending. What is in flight is known only to the process that works the job.
CREATE TABLE items (
    id                   INTEGER PRIMARY KEY,  -- job << 32 | seq
    url                  TEXT NOT NULL,
    host                 TEXT NOT NULL,
    external_id          TEXT,
    meta                 TEXT,                 -- JSON
    overrides            TEXT,                 -- JSON
    policy               INTEGER,              -- which addresses it may reach, set by whoever added it
    problem              TEXT,                 -- why it cannot be fetched
    attempts             INTEGER,              -- made before the last retry
    baseline_fingerprint INTEGER,
    baseline_result      INTEGER
);

CREATE TABLE results (
    id            INTEGER PRIMARY KEY,         -- job << 32 | commit number, which only grows
    item          INTEGER NOT NULL UNIQUE,
    status        TEXT NOT NULL,
    attempts      INTEGER NOT NULL,
    final_url     TEXT,                        -- empty when it is the item's url
    http_status   INTEGER,
    content_type  TEXT,
    engine        TEXT,
    credits_micro INTEGER,
    bytes         INTEGER,
    content_bytes INTEGER,
    duration_ms   INTEGER,
    finished_at   INTEGER NOT NULL,
    error         TEXT,                        -- JSON
    warnings      TEXT,                        -- JSON array
    change        TEXT,
    page_key      INTEGER,                     -- hash of the URL
    fingerprint   INTEGER,                     -- hash of the content
    settings_key  INTEGER,                     -- hash of the settings that shaped it
    etag          TEXT,
    last_modified TEXT,
    -- Each of these is one zstd frame, or the gzip stream that the site sent.
    markdown      BLOB,
    html          BLOB,
    text          BLOB,
    links         BLOB,
    metadata      BLOB,
    data          BLOB,
    screenshot    BLOB,
    body          BLOB
);

-- A host that has answered is waited for when it drops; any other fails fast.
CREATE TABLE answered_hosts (
    job  INTEGER NOT NULL,
    host TEXT NOT NULL,
    PRIMARY KEY (job, host)
) WITHOUT ROWID;

-- The latest success of each page in a series: 'name:NAME' for a name's delivered jobs, 'api:NAME' for those
-- that came through the API ('key N:NAME' if their key sees only its own), 'job:ID' for one job.
-- It outlives the results that it points to.
CREATE TABLE history (
    series      TEXT NOT NULL,
    page_key    INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    result      INTEGER NOT NULL,
    PRIMARY KEY (series, page_key)
) WITHOUT ROWID;

-- How far each job's results have been entered in a series.
CREATE TABLE history_sources (
    series      TEXT NOT NULL,
    job         INTEGER NOT NULL,
    last_commit INTEGER NOT NULL,
    PRIMARY KEY (series, job)
) WITHOUT ROWID;

-- Keys of the HTTP API. What a key holds is the sum over its unfinished jobs.
CREATE TABLE api_keys (
    no          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL,
    hash        BLOB NOT NULL UNIQUE,          -- SHA-256
    scopes      TEXT NOT NULL,                 -- JSON array
    limits      TEXT NOT NULL,                 -- JSON
    month       TEXT NOT NULL DEFAULT '',      -- in which spent_micro was spent
    spent_micro INTEGER NOT NULL DEFAULT 0,
    created_at  INTEGER NOT NULL,
    revoked_at  INTEGER
);

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE webhook_endpoints (
    id         TEXT PRIMARY KEY,
    api_key    INTEGER NOT NULL,               -- that made it
    webhook    TEXT NOT NULL,                  -- JSON, with its secret
    created_at INTEGER NOT NULL
);

-- Webhook events, written in the transaction that causes them and encoded in their job's dialect when they are sent.
-- One process at a time sends a job's events, under a lock.
CREATE TABLE outbox (
    no           INTEGER PRIMARY KEY AUTOINCREMENT,
    job          INTEGER NOT NULL,
    round        INTEGER NOT NULL,
    event        TEXT NOT NULL,
    endpoint     TEXT,                         -- if the job named one
    result       INTEGER,                      -- for an item's event
    ending       TEXT,                         -- JSON, for a closing event: the job's status and counters
    status       TEXT NOT NULL DEFAULT 'pending',
    attempts     INTEGER NOT NULL DEFAULT 0,
    last_error   TEXT,
    created_at   INTEGER NOT NULL,
    first_try_at INTEGER,
    due_at       INTEGER                       -- NULL once it is delivered or given up
);
CREATE INDEX outbox_by_job ON outbox (job, round);
CREATE INDEX outbox_by_endpoint ON outbox (endpoint) WHERE endpoint IS NOT NULL;
CREATE INDEX outbox_due ON outbox (job, due_at) WHERE due_at IS NOT NULL;

-- Content never expires before delivery, nor in the newest delivered job of a name that --since follows.
CREATE VIEW job_records AS
SELECT j.*, CASE
    WHEN j.keep_ms < 0 THEN NULL
    WHEN j.expired = 0
        AND EXISTS (SELECT 1 FROM jobs WHERE series = j.own_series)
        AND NOT EXISTS (SELECT 1 FROM jobs WHERE name = j.name AND own_series = j.own_series AND no > j.no AND delivered_at IS NOT NULL) THEN NULL
    ELSE max(j.delivered_at + j.keep_ms, coalesce(j.terms ->> 'keep_until', 0))
    END AS expires_at,
    (SELECT json_object('status', status, 'attempts', attempts) FROM outbox
        WHERE job = j.no AND round = j.round AND event != 'batch.started' ORDER BY no DESC LIMIT 1) AS webhook
FROM jobs j;

-- For people who open the file in sqlite3.
CREATE VIEW job_list AS
SELECT id, name, status, stopped_reason, total, succeeded, failed, skipped, cancelled,
       datetime(submitted_at / 1000, 'unixepoch') AS submitted, datetime(finished_at / 1000, 'unixepoch') AS finished
FROM jobs WHERE hidden = '';

CREATE VIEW item_list AS
SELECT j.id AS job, i.id & 0xffffffff AS seq, i.external_id, i.url, i.host, coalesce(r.status, 'pending') AS status,
       r.attempts, r.http_status, json_extract(r.error, '$.code') AS error_code, r.change, r.bytes, r.duration_ms,
       datetime(r.finished_at / 1000, 'unixepoch') AS finished
FROM jobs j
JOIN items i ON i.id >= j.no << 32 AND i.id < (j.no << 32) + j.next_seq
LEFT JOIN results r ON r.item = i.id
WHERE j.hidden = '';
