// Tallies are counted in integers. A sum of floats depends on its order, and can miss a threshold that is met exactly.

/** A power of two, so that every weight from 1/4096 up converts with no rounding. */
const UNIT = 2 ** 64;

export const toShare = (weight: number): bigint => BigInt(Math.round(weight * UNIT));
export const toWeight = (share: bigint): number => Number(share) / UNIT;
export const sum = (shares: readonly bigint[]): bigint => shares.reduce((total, share) => total + share, 0n);

/** `part / whole` for display, and 0 if there is no whole. */
export const fraction = (part: bigint, whole: bigint): number =>
  whole === 0n ? 0 : Number((part << 128n) / whole) / 2 ** 128;
