import { createHash, type Hash } from "node:crypto";

export interface PrefixHash {
  exact: string[];
  /** What the hash would be with no byte-order mark, and with each kind of line end. */
  resaved: string[];
}

/** Hashes a file's first lines, for several counts of lines, in one pass. */
export class PrefixHashes {
  private readonly found = new Map<number, PrefixHash>();
  private readonly exact = createHash("sha256");
  private readonly unix = createHash("sha256");
  private readonly windows = createHash("sha256");
  private readonly wanted: number[];
  private lines = 0;
  private inEntry = false;
  private started = false;
  /** A carriage return at the end of the last chunk, whose newline may follow. */
  private held = "";

  constructor(counts: Iterable<number>) {
    this.wanted = [...new Set(counts)].sort((a, b) => b - a);
  }

  readonly tap = (bytes: Uint8Array): void => {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    let start = 0;
    for (let at = 0; this.wanted.length > 0; ) {
      // A line counts if it holds an entry, so each step is to the next "{" or to the newline after one.
      at = chunk.indexOf(this.inEntry ? 0x0a : 0x7b, at) + 1;
      if (at === 0) break;
      this.inEntry = !this.inEntry;
      if (this.inEntry || ++this.lines !== this.wanted.at(-1)) continue;
      this.feed(chunk.subarray(start, at - 1));
      this.found.set(this.wanted.pop() as number, this.digests());
      start = at - 1;
    }
    if (this.wanted.length > 0) this.feed(chunk.subarray(start));
  };

  at(count: number): PrefixHash | undefined {
    return this.found.get(count) ?? (this.inEntry && count === this.lines + 1 ? this.digests() : undefined);
  }

  private feed(bytes: Buffer): void {
    this.exact.update(bytes);
    let text = this.held + bytes.toString("latin1");
    if (!this.started) text = text.replace(/^\xef\xbb\xbf/, "");
    this.started ||= bytes.length > 0;
    this.held = text.endsWith("\r") ? "\r" : "";
    text = text.slice(0, text.length - this.held.length).replaceAll("\r\n", "\n");
    this.unix.update(text, "latin1");
    this.windows.update(text.replaceAll("\n", "\r\n"), "latin1");
  }

  /** Called just before a line's newline. A last line holds the same entry with it as without it. */
  private digests(): PrefixHash {
    const of = (hash: Hash, newline = "\n") => ["", newline].map((ending) => hash.copy().update(ending).digest("hex"));
    return { exact: of(this.exact), resaved: [...of(this.unix), ...of(this.windows, "\r\n")] };
  }
}
