import { z } from "@hono/zod-openapi";
import { listAnchors } from "../../directory/anchors.js";
import { agentOf } from "../context.js";
import { queryOf } from "../request.js";
import { readAsJson } from "../respond.js";
import { json, type Route } from "../route.js";
import { AnchoredHead, digits, pageOf } from "../schemas.js";

const PAGE = 100;
const AnchorsQuery = z.object({ cursor: digits.optional(), order: z.enum(["oldest", "newest"]).default("oldest") });

export const anchors: Route = {
  method: "get",
  path: "/agents/{name}/anchors",
  summary: "The sizes at which the chain was anchored. A proof at one of them carries the anchors",
  query: AnchorsQuery,
  reply: json(pageOf(AnchoredHead)),
  async handle(c) {
    const { cursor, order } = queryOf(c, AnchorsQuery);
    const { name, view } = await agentOf(c);
    const query = { cursor, newestFirst: order === "newest", limit: PAGE };
    return readAsJson(c, await listAnchors(c.env.DB, { name, genesisHash: view.genesisHash }, query));
  },
};
