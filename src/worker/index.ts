import { app } from "./app.js";
import type { Env } from "./context.js";

// workerd refuses to start if this module exports anything but handlers and Durable Object classes.
export { AgentChain } from "../../durable-objects/agent-chain.js";

export default { fetch: app.fetch } satisfies ExportedHandler<Env>;
