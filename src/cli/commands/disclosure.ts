import { checkVisibility } from "../../client/disclosure.js";
import type { Visibility } from "../../protocol/hosting.js";
import { chainOf } from "../chain-flags.js";
import type { FileFlags } from "../define.js";
import type { Result } from "../output.js";
import { entries } from "../output.js";

const MEANINGS: Record<Visibility, string> = {
  private: "anyone sees its length, checkpoints and anchors, and ordinary data stays on this machine.",
  aggregate: "anyone also sees its counts and activity by day, and ordinary data stays on this machine.",
  public: "anyone can read it, with the data of entries sent from now on.",
};

export async function visibility(wanted: string | undefined, flags: FileFlags): Promise<Result> {
  const chain = chainOf(flags);
  if (wanted !== undefined) await chain.setVisibility(checkVisibility(wanted.toLowerCase()));
  const { did, visibility: local, hosted_as, length, receipted } = await chain.status();
  const visibility = wanted === undefined && hosted_as ? (await chain.summary()).visibility : local;
  const waiting = local === "public" ? length - receipted : 0;
  return {
    json: { did, visibility },
    lines: [
      `The chain is ${visibility}: ${MEANINGS[visibility]}`,
      visibility !== local &&
        `This machine sends as if it were ${local}. Run "coc visibility V" to make the two agree.`,
      waiting > 0 &&
        `The next sync publishes the data of ${entries(waiting)} not yet sent. To keep that back, go private again and sync first.`,
    ],
  };
}
