-- Times are milliseconds since the epoch.

ALTER TABLE agents ADD COLUMN genesis_hash TEXT NOT NULL DEFAULT '';
-- The chain's length after its last control entry. While that is not in a batch, one is cut at the next run.
ALTER TABLE agents ADD COLUMN control_length INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN batched_length INTEGER NOT NULL DEFAULT 0;
-- Set while length > batched_length.
ALTER TABLE agents ADD COLUMN waiting_since INTEGER;
-- Set while the Durable Object's head does not extend the one in this row, which then stays as it is.
ALTER TABLE agents ADD COLUMN rewritten_since INTEGER;
-- These sum up the verified anchors, so that no read has to count them.
ALTER TABLE agents ADD COLUMN proven_since INTEGER;
ALTER TABLE agents ADD COLUMN last_proven INTEGER;
ALTER TABLE agents ADD COLUMN anchor_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE agents ADD COLUMN development INTEGER NOT NULL DEFAULT 0;

UPDATE agents SET waiting_since = 0;

CREATE INDEX agents_waiting ON agents (waiting_since) WHERE waiting_since IS NOT NULL;
CREATE INDEX agents_urgent ON agents (id) WHERE control_length > batched_length;
CREATE INDEX agents_rewritten ON agents (rewritten_since) WHERE rewritten_since IS NOT NULL;

-- token and ots are base64, and header is hex, as in a bundle. Each time is set only once its anchor is verified.
CREATE TABLE batches (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  size INTEGER NOT NULL,
  root TEXT NOT NULL,
  cut_at INTEGER NOT NULL,
  proven_at INTEGER,
  development INTEGER NOT NULL DEFAULT 0,
  token_time INTEGER,
  ots_status TEXT,
  ots_time INTEGER,
  header TEXT,
  ots TEXT,
  token TEXT
);

-- Apart from batches, since SQLite rewrites a whole row to change one column.
-- members is a JSON list of agent ids; nodes is the packed tree of src/anchors/batch.ts.
CREATE TABLE batch_trees (batch_id INTEGER PRIMARY KEY, members TEXT NOT NULL, nodes BLOB NOT NULL);

CREATE TABLE batch_heads (
  agent_id INTEGER NOT NULL,
  size INTEGER NOT NULL,
  batch_id INTEGER NOT NULL,
  position INTEGER NOT NULL,
  PRIMARY KEY (agent_id, size)
) WITHOUT ROWID;

-- What is still owed to a batch. A row goes in the same transaction that stores its result.
CREATE TABLE anchor_tasks (
  kind TEXT NOT NULL,
  batch_id INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (kind, batch_id)
) WITHOUT ROWID;
CREATE INDEX anchor_tasks_due ON anchor_tasks (kind, due_at);

CREATE TABLE step_health (step TEXT PRIMARY KEY, last_success INTEGER, last_error TEXT, last_error_at INTEGER) WITHOUT ROWID;
