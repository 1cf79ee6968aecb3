import { openSync, writeSync } from "node:fs";
import { join } from "node:path";

/** What the clients were told, for the checker, and a tally of what happened. */
export class Journal {
  counts = {};
  problems = new Set();
  #file;

  constructor(folder) {
    this.#file = openSync(join(folder, "journal.jsonl"), "wx");
  }

  record(kind, fields) {
    writeSync(this.#file, `${JSON.stringify({ kind, ...fields })}\n`);
  }

  count(what, by = 1) {
    this.counts[what] = (this.counts[what] ?? 0) + by;
  }

  problem(text) {
    this.problems.add(text.slice(0, 400));
  }
}
