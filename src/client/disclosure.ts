import { CocError, expected, quote } from "../protocol/errors.js";
import { VISIBILITIES, type Visibility } from "../protocol/hosting.js";
import { type ChainContext, hostedDid } from "./context.js";
import type { LogIndex } from "./log-index.js";
import { currentOwnerToken } from "./pull.js";
import { including } from "./ranges.js";
import type { RegistryClient } from "./registry-client.js";
import { receiptedSize } from "./standing.js";

export { type Grant, type GrantTerms, grant, revoke } from "./grants.js";
export { erase, publish } from "./publication.js";

export function checkVisibility(text: string): Visibility {
  const visibility = VISIBILITIES.find((name) => name === text);
  if (visibility) return visibility;
  throw new CocError("usage", `${quote(text)} is not a visibility. Use one of ${VISIBILITIES.join(", ")}.`);
}

export async function setVisibility(context: ChainContext, visibility: Visibility): Promise<void> {
  checkVisibility(visibility);
  const index = await context.index();
  const profile = await context.profile(index);
  const did = hostedDid(index, profile);
  const remember = () =>
    context.updateProfile(index, (stored) => {
      const sent = Math.max(0, ...Object.values(stored.hostings).map(receiptedSize));
      if (stored.visibility !== "public" && visibility === "public" && sent > 0) {
        stored.withheld = including(stored.withheld ?? [], 0, sent - 1);
      }
      stored.visibility = visibility;
    });
  // If the registry cannot be told, less is sent from now on, but never more.
  if (visibility !== "public") await remember();
  try {
    if (did) await tellVisibility(context, context.registryAt(did, profile), index, visibility);
  } catch (error) {
    const { code, message } = expected(error);
    throw new CocError(code, `The registry has not been told, and shows the chain as it did before. ${message}`);
  }
  await remember();
}

/** Applies a visibility that was chosen before the chain reached this registry, or while it was down. */
export async function settleVisibility(
  context: ChainContext,
  registry: RegistryClient,
  index: LogIndex,
): Promise<void> {
  const { visibility, hostings } = await context.profile(index);
  const { visibility: told = "private" } = hostings[registry.did] ?? {};
  if (visibility !== told) await tellVisibility(context, registry, index, visibility);
}

async function tellVisibility(
  context: ChainContext,
  registry: RegistryClient,
  index: LogIndex,
  visibility: Visibility,
): Promise<void> {
  await registry.settings(await currentOwnerToken(context, registry), { visibility });
  await context.updateHosting(index, registry.did, { visibility });
}
