import { z } from "@hono/zod-openapi";
import { BUNDLE_FORMAT } from "../../protocol/bundle.js";
import { CocError } from "../../protocol/errors.js";
import { readableRange } from "../access.js";
import { agentOf, checkpointOf } from "../context.js";
import { checked, queryOf } from "../request.js";
import { readAsJson } from "../respond.js";
import { json, type Route } from "../route.js";
import { Bundle, digits, hash } from "../schemas.js";

const ProofQuery = z.object({
  entry_hash: hash.optional().describe("Opens the proof, without the line, on a chain that is not public"),
  size: digits.optional().describe("The tree size to prove at"),
  format: z.enum(["json"]).default("json"),
});

export const proof: Route = {
  method: "get",
  path: "/agents/{name}/proofs/{sequence}",
  summary: "A proof that an entry is in the chain",
  token: "optional",
  query: ProofQuery,
  reply: json(Bundle),
  async handle(c) {
    const query = queryOf(c, ProofQuery);
    const sequence = checked(digits, c.req.param("sequence"), "The sequence");
    const agent = await agentOf(c);
    const { length } = agent.view;
    const readable = await readableRange(c, agent);
    const withLine = readable !== undefined && sequence >= readable[0] && sequence <= readable[1];
    if (sequence >= length || (!withLine && query.entry_hash === undefined)) throw noSuchEntry(sequence);
    const size = query.size ?? length;
    if (size <= sequence || size > length) {
      throw new CocError("invalid_request", `"size" must be from ${sequence + 1} to ${length}, the chain's length.`);
    }
    const { entry, root } = await agent.chain.proof(sequence, size, withLine);
    if (query.entry_hash !== undefined && query.entry_hash !== entry.entry_hash) throw noSuchEntry(sequence);
    const checkpoint = await checkpointOf(c.var.settings, agent, size, root);
    return readAsJson(c, {
      format: BUNDLE_FORMAT,
      did: agent.did,
      checkpoint,
      entries: [entry],
      batch: null,
      anchors: [],
    });
  },
};

export function noSuchEntry(sequence: number): CocError {
  return new CocError(
    "not_found",
    `There is no such entry ${sequence} to show. Sync it first; on a chain that is not public, give its hash as ?entry_hash= or send a read token.`,
    { sequence },
  );
}
