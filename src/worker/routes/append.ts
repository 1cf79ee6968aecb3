import { z } from "@hono/zod-openapi";
import { unwrap } from "../../../durable-objects/outcome.js";
import { exceedsBytes } from "../../protocol/bytes.js";
import { CocError, hasCode } from "../../protocol/errors.js";
import { oneLine, readFrames } from "../../protocol/frames.js";
import { lineTooLarge } from "../../protocol/hosting.js";
import { MAX_APPEND_BYTES, MAX_APPEND_ENTRIES, MAX_REGISTRY_LINE_BYTES } from "../../protocol/limits.js";
import { networkOf, registrationBar } from "../access.js";
import { addressOf, checkpointOf } from "../context.js";
import { bodyOf } from "../request.js";
import { entityTags, written } from "../respond.js";
import { json, type Route } from "../route.js";
import { Entry, Receipt } from "../schemas.js";

export const append: Route = {
  method: "post",
  path: "/agents/{name}/entries",
  summary: "Append entries, all or none. Sequence 0 registers the name. Sending them again is safe",
  token: "optional",
  headers: z.object({ "If-Match": z.string().optional().describe("The head_hash to build on, in quotes") }),
  body: { "application/json": Entry, "application/x-ndjson": z.string() },
  reply: json(Receipt),
  created: "At least one entry was new",
  async handle(c) {
    const settings = c.get("settings");
    const address = addressOf(c);
    const { name, did, chain } = address;
    const outcome = await chain.append({
      name,
      did,
      lines: await linesOf(await bodyOf(c)),
      ifMatch: entityTags(c.req.header("If-Match")),
      registrationBar: registrationBar(c),
      openRegistration:
        settings.registrationToken === undefined
          ? { perMinute: settings.registrationsPerMinute, address: networkOf(c) }
          : undefined,
      extraTypes: settings.extraTypes,
      quotas: settings.quotas,
    });
    const { added, length, headHash, root } = unwrap(outcome);
    const checkpoint = await checkpointOf(settings, address, length, root);
    return written({ did, length, head_hash: headHash, checkpoint }, added > 0 ? 201 : 200);
  },
};

async function linesOf(body: Uint8Array): Promise<string[]> {
  const lone = loneEntry(body);
  if (lone !== undefined) return [lone];
  const lines: string[] = [];
  try {
    // The limit of a line is held against it once it is on one line.
    for await (const frames of readFrames(body, MAX_APPEND_BYTES)) {
      if (lines.length + frames.length > MAX_APPEND_ENTRIES) {
        throw new CocError(
          "too_large",
          `One request takes at most ${MAX_APPEND_ENTRIES} entries. Send them in several.`,
        );
      }
      for (const frame of frames) lines.push(oneLine(frame));
    }
  } catch (error) {
    throw hasCode(error, "torn_line")
      ? new CocError("invalid_json", 'The array has no closing "]". Send all of it.')
      : error;
  }
  if (lines.some((line) => exceedsBytes(line, MAX_REGISTRY_LINE_BYTES))) throw lineTooLarge(MAX_REGISTRY_LINE_BYTES);
  if (lines.length > 0) return lines;
  throw new CocError(
    "invalid_request",
    "The body holds no entry. Send one JSON entry, an array of them, or one on each line.",
  );
}

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Most appends are one object on one line, which needs no stream set up to cut it. */
function loneEntry(body: Uint8Array): string | undefined {
  if (body.length > MAX_REGISTRY_LINE_BYTES) return undefined;
  try {
    const text = decoder.decode(body);
    // Objects side by side are for the general reader to cut.
    return /\}[ \t\ufeff]*\{/.test(text) ? undefined : /^(\{[^\r\n]*\})\n?$/.exec(text)?.[1];
  } catch {
    return undefined;
  }
}
