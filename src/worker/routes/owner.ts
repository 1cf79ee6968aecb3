import { unwrap } from "../../../durable-objects/outcome.js";
import { KIB } from "../../protocol/limits.js";
import { requireOwner } from "../access.js";
import { agentOf } from "../context.js";
import { jsonBodyOf } from "../request.js";
import { readAsJson, written } from "../respond.js";
import { json, type Route } from "../route.js";
import { ChainSettings } from "../schemas.js";

/** Holds the longest list of revoked tokens. */
const MAX_SETTINGS_BYTES = 256 * KIB;
const SettingsChange = ChainSettings.extend({
  revoke: ChainSettings.shape.revoked_tokens.describe("Ids to add to revoked_tokens"),
}).partial();

export const getSettings: Route = {
  method: "get",
  path: "/agents/{name}/settings",
  summary: "The chain's visibility and revoked tokens",
  token: "required",
  reply: json(ChainSettings),
  async handle(c) {
    const agent = await agentOf(c);
    await requireOwner(c, agent);
    return readAsJson(c, await agent.chain.settings());
  },
};

export const putSettings: Route = {
  ...getSettings,
  method: "put",
  summary: "Change the chain's settings. Fields left out stay; revoked_tokens replaces the old list",
  body: json(SettingsChange),
  async handle(c) {
    const agent = await agentOf(c);
    await requireOwner(c, agent);
    const change = await jsonBodyOf(c, SettingsChange, MAX_SETTINGS_BYTES);
    return written(unwrap(await agent.chain.changeSettings(agent.view.key, change)));
  },
};
