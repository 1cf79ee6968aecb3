/** Sequences, as sorted ranges that include both ends and do not touch. */
export type Ranges = [number, number][];

export const covers = (ranges: Ranges, sequence: number): boolean =>
  ranges.some(([from, to]) => from <= sequence && sequence <= to);

export function without(ranges: Ranges, from: number, to: number): Ranges {
  const parts = ranges.flatMap(
    ([start, end]): Ranges => [
      [start, Math.min(end, from - 1)],
      [Math.max(start, to + 1), end],
    ],
  );
  return parts.filter(([start, end]) => start <= end);
}

export function including(ranges: Ranges, from: number, to: number): Ranges {
  const touching = ranges.filter(([start, end]) => start <= to + 1 && end >= from - 1);
  const joined: [number, number] = [Math.min(from, touching[0]?.[0] ?? from), Math.max(to, touching.at(-1)?.[1] ?? to)];
  return [...ranges.filter((range) => !touching.includes(range)), joined].sort((a, b) => a[0] - b[0]);
}
