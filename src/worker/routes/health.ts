import { z } from "@hono/zod-openapi";
import { pingDirectory } from "../../directory/agents.js";
import * as limits from "../../protocol/limits.js";
import { readAsJson } from "../respond.js";
import { json, type Route } from "../route.js";
import { count } from "../schemas.js";

const Health = z
  .object({
    status: z.enum(["ok"]),
    did: z.string(),
    registration: z.enum(["open", "token"]),
    limits: z.record(z.string(), count),
    extra_event_types: z.array(z.string()),
  })
  .openapi("Health");

export const health: Route = {
  method: "get",
  path: "/health",
  summary: "Whether the registry works, and the limits in force",
  reply: json(Health),
  async handle(c) {
    const { did, registrationToken, quotas, extraTypes } = c.var.settings;
    await pingDirectory(c.env.DB);
    return readAsJson(c, {
      status: "ok",
      did,
      registration: registrationToken === undefined ? "open" : "token",
      limits: {
        line_bytes: limits.MAX_REGISTRY_LINE_BYTES,
        control_data_bytes: limits.MAX_PERMANENT_DATA_BYTES,
        nesting: limits.MAX_NESTING,
        append_entries: limits.MAX_APPEND_ENTRIES,
        append_bytes: limits.MAX_APPEND_BYTES,
        chain_bytes: limits.MAX_CHAIN_BYTES,
        appends_per_minute: quotas.appendsPerMinute,
        bytes_per_day: quotas.bytesPerDay,
      },
      extra_event_types: extraTypes,
    });
  },
};
