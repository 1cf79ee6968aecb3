-- A batch's first verified anchor: its time, and when the registry verified it. Neither changes afterwards,
-- so a weight at a past time comes out the same for ever.
ALTER TABLE batches ADD COLUMN first_time INTEGER;
ALTER TABLE batches ADD COLUMN first_seen INTEGER;
-- A JSON list of batch ids: the first of each UTC day on which the chain was anchored, up to 50.
ALTER TABLE agents ADD COLUMN anchor_days TEXT NOT NULL DEFAULT '[]';
-- A digest of the self-declared operator.
ALTER TABLE agents ADD COLUMN operator TEXT;

-- Proposals and votes as the chains' objects received them. bar is why one can never count.
CREATE TABLE submissions (
  id INTEGER PRIMARY KEY,
  agent_id INTEGER NOT NULL,
  sequence INTEGER NOT NULL,
  kind TEXT NOT NULL,
  hash TEXT NOT NULL,
  choice TEXT,
  received_at INTEGER NOT NULL,
  bar TEXT,
  entry_hash TEXT NOT NULL,
  line TEXT NOT NULL,
  UNIQUE (agent_id, sequence)
);
CREATE INDEX submissions_by_hash ON submissions (hash, kind, agent_id, sequence);
CREATE INDEX submissions_proposed ON submissions (id) WHERE kind = 'proposal';

-- One row for each proposal that has been judged, under its submission's id.
-- phase: ignored; or freezing, voting, then closed. cursor is the last agent id that the phase has dealt with.
CREATE TABLE proposals (
  id INTEGER PRIMARY KEY,
  hash TEXT NOT NULL,
  type TEXT,
  terms TEXT,
  ignored TEXT,
  opens INTEGER,
  phase TEXT NOT NULL,
  cursor INTEGER NOT NULL DEFAULT 0,
  touched INTEGER NOT NULL DEFAULT 0,
  votes_counted INTEGER,
  development INTEGER NOT NULL DEFAULT 0,
  tally TEXT
);
CREATE INDEX proposals_by_hash ON proposals (hash);
CREATE INDEX proposals_by_type ON proposals (type, id) WHERE ignored IS NULL;
CREATE INDEX proposals_running ON proposals (touched) WHERE phase IN ('freezing', 'voting');

CREATE TABLE voters (
  proposal_id INTEGER NOT NULL,
  agent_id INTEGER NOT NULL,
  weight REAL NOT NULL,
  operator TEXT,
  first_anchor INTEGER NOT NULL,
  latest_anchor INTEGER NOT NULL,
  anchored_size INTEGER NOT NULL,
  anchor_days INTEGER NOT NULL,
  left_out INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (proposal_id, agent_id)
) WITHOUT ROWID;
