import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";

// The bytes are spelled out here, so that the reader under test does not meet only its own writer's output.

const FIRST_HEIGHT = 800_000;
const SHA256 = Uint8Array.of(0x08);
const twice = (bytes) => sha256(sha256(bytes));
const varuint = (n) => (n < 128 ? Uint8Array.of(n) : concatBytes(Uint8Array.of(128 + (n % 128)), varuint(n >> 7)));
const varbytes = (bytes) => concatBytes(varuint(bytes.length), bytes);
const append = (bytes) => concatBytes(Uint8Array.of(0xf0), varbytes(bytes));
const prepend = (bytes) => concatBytes(Uint8Array.of(0xf1), varbytes(bytes));
const attestation = (tag, payload) => concatBytes(hexToBytes(`00${tag}`), varbytes(payload));
const text = (body, status = 200) => new Response(body, { status, headers: { "content-type": "text/plain" } });
const binary = (body) => new Response(body, { headers: { "content-type": "application/octet-stream" } });

function uint32(value) {
  const bytes = new Uint8Array(4);
  new DataView(bytes.buffer).setUint32(0, value, true);
  return bytes;
}

/** Bitcoin's Merkle tree, in which an odd node is paired with itself. Returns the root, and each leaf's operations. */
function blockTree(leaves) {
  const paths = leaves.map(() => []);
  let level = leaves;
  for (let depth = 0; level.length > 1; depth++) {
    const row = level.length % 2 ? [...level, level.at(-1)] : level;
    for (const [index, path] of paths.entries()) {
      const at = index >> depth;
      path.push(at % 2 ? prepend(row[at - 1]) : append(row[at + 1]), SHA256, SHA256);
    }
    level = Array.from({ length: row.length / 2 }, (_, at) => twice(concatBytes(row[2 * at], row[2 * at + 1])));
  }
  return { root: level[0], paths };
}

/** An OpenTimestamps calendar, and an Esplora API over the blocks that it mines. */
export class TestCalendar {
  #serial = 0;
  #waiting = [];
  #confirmed = new Map();
  #blocks = [];

  constructor(url) {
    this.url = url.replace(/\/+$/, "");
  }

  async handle(request) {
    const { pathname } = new URL(request.url);
    if (request.method === "POST" && pathname.endsWith("/digest")) {
      const digest = new Uint8Array(await request.arrayBuffer());
      return digest.length === 0 || digest.length > 64 ? text("Invalid digest", 400) : binary(this.#promise(digest));
    }
    const part = (pattern) => (request.method === "GET" ? pattern.exec(pathname)?.[1] : undefined);
    const commitment = part(/\/timestamp\/([0-9a-f]+)$/);
    if (commitment) {
      const path = this.#confirmed.get(commitment);
      return path ? binary(path) : text("Pending confirmation in Bitcoin blockchain", 404);
    }
    const atHeight = this.#blocks[Number(part(/\/block-height\/(\d+)$/)) - FIRST_HEIGHT];
    if (atHeight) return text(atHeight.hash);
    const withHash = this.#blocks.find(({ hash }) => hash === part(/\/block\/([0-9a-f]{64})\/header$/));
    return withHash ? text(bytesToHex(withHash.header)) : text("Not found", 404);
  }

  /** As a real calendar's, the commitment has 44 bytes. */
  #promise(digest) {
    const url = new TextEncoder().encode(this.url);
    const serial = uint32(++this.#serial);
    const noise = sha256(concatBytes(url, serial));
    const [nonce, mac] = [noise.subarray(0, 16), noise.subarray(16, 24)];
    this.#waiting.push(concatBytes(serial, sha256(concatBytes(digest, nonce)), mac));
    const pending = attestation("83dfe30d2ef90c8e", varbytes(url));
    return concatBytes(append(nonce), SHA256, prepend(serial), append(mac), pending);
  }

  /** Confirms every commitment so far in one new block. Its time is `timeMs`, cut to whole seconds. */
  mine(timeMs) {
    const height = FIRST_HEIGHT + this.#blocks.length;
    const commitments = this.#waiting.splice(0);
    const { root, paths } = blockTree([twice(uint32(height)), ...commitments.map(twice)]);
    const inBlock = attestation("0588960d73d71901", varuint(height));
    for (const [at, commitment] of commitments.entries()) {
      this.#confirmed.set(bytesToHex(commitment), concatBytes(SHA256, SHA256, ...paths[at + 1], inBlock));
    }
    const previous = this.#blocks.length > 0 ? twice(this.#blocks.at(-1).header) : new Uint8Array(32);
    const start = concatBytes(
      uint32(0x20000000),
      previous,
      root,
      uint32(Math.floor(timeMs / 1000)),
      uint32(0x207fffff),
    );
    // The easiest target there is, which about every second nonce meets.
    let nonce = 0;
    while (twice(concatBytes(start, uint32(nonce)))[31] >= 0x7f) nonce++;
    const header = concatBytes(start, uint32(nonce));
    this.#blocks.push({ header, hash: bytesToHex(twice(header).reverse()) });
    return { height, header };
  }
}
