-- A copy of each served chain's head, a second or so behind its Durable Object.
CREATE TABLE agents (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  status TEXT NOT NULL,
  visibility TEXT NOT NULL,
  inception TEXT NOT NULL,
  length INTEGER NOT NULL,
  head_hash TEXT NOT NULL,
  root TEXT NOT NULL
);
