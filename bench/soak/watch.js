import { setTimeout as sleep } from "node:timers/promises";

/** In less time than this the heaps are still warming up, and growth says nothing. */
const LEAST_JUDGED_SECONDS = 180;
const PARTS = 6;
/** The last third may be this much above the middle third, since a collected heap rises and falls. */
const ALLOWED_GROWTH = 1.1;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Counts evictions and samples memory, over a stretch with no kills. */
export async function watch(soak) {
  const { server, journal } = soak;
  const samples = [];
  const evicted = new Set();
  for (let before = new Set(); !soak.over; await sleep(250)) {
    const now = server.objectsInMemory();
    for (const object of before) {
      if (now.has(object)) continue;
      evicted.add(object);
      journal.count("objects evicted");
    }
    for (const object of now) if (evicted.delete(object)) journal.count("evicted objects woken");
    before = now;
    samples.push(server.memory());
  }
  return samples;
}

/** Each process's median resident MiB in each sixth of the stretch. `flat` is null if it was too short to judge. */
export function judgeMemory(samples, seconds) {
  const judge = (process) => {
    const part = (index, parts) => {
      const edge = (at) => Math.floor((at * samples.length) / parts);
      return median(samples.slice(edge(index), edge(index + 1)).map((sample) => sample[process]));
    };
    const growth = part(2, 3) / part(1, 3);
    return {
      mib: Array.from({ length: PARTS }, (_, index) => Math.round(part(index, PARTS))),
      growth: Number(growth.toFixed(3)),
      flat: seconds < LEAST_JUDGED_SECONDS ? null : growth <= ALLOWED_GROWTH,
    };
  };
  return { server: judge("server"), workerd: judge("workerd") };
}
