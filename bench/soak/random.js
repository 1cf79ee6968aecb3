import { createHash } from "node:crypto";

/** Each actor has its own stream, so that its choices do not depend on how the others were scheduled. */
export function randomFor(seed, actor) {
  let drawn = 0;
  const fraction = () => createHash("sha256").update(`${seed}/${actor}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return { between, chance: (share) => fraction() < share, pick: (items) => items[between(0, items.length - 1)] };
}
