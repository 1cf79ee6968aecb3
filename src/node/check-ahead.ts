import type { Frame } from "../protocol/framer.js";
import { KIB, MIB } from "../protocol/limits.js";

/** A shorter chain is done before a thread would pay for its start. */
const HELP_AFTER = 8 * MIB;
/** Enough batches that neither thread waits for the other. */
const READ_AHEAD = 12;
/** The main thread runs the state machine too, so it keeps only one batch in this many. */
const KEEP_EVERY = 3;
/** A larger batch holds a very long line. It is not copied, and nothing more is read while it is held. */
const MAX_BATCH = 256 * KIB;

const sizeOf = (frames: Frame[]): number => frames.reduce((sum, { text }) => sum + text.length, 0);

/** Once a chain has turned out to be long, a second thread checks most of its lines ahead of the state machine. */
export async function* checkAhead(batches: AsyncGenerator<Frame[]>, wanted: () => boolean): AsyncGenerator<Frame[]> {
  let size = 0;
  for await (const frames of batches) {
    yield frames;
    if (size >= HELP_AFTER) continue;
    size += sizeOf(frames);
    if (size >= HELP_AFTER && wanted()) yield* withHelper(batches);
  }
}

/** Returns at the end of `batches`, or sooner if the helper is of no use. Closing them is left to the caller. */
async function* withHelper(batches: AsyncGenerator<Frame[]>): AsyncGenerator<Frame[]> {
  const helper = (await import("./helper.js")).Helper.start();
  if (!helper) return;
  const queue: (Frame[] | Promise<Frame[]>)[] = [];
  let useful = true;
  const checked = async (frames: Frame[]): Promise<Frame[]> => {
    await helper.check(frames);
    // It reads only the standard layout, which the reference format and pretty-printed files do not have.
    useful &&= frames.some(({ known }) => known);
    return frames;
  };
  try {
    for (let count = 0; useful; count++) {
      const { done, value: frames } = await batches.next();
      if (done) break;
      const isLarge = sizeOf(frames) > MAX_BATCH;
      // An empty batch takes its place in the queue too, so that the queue spans little input however lines are padded.
      queue.push(isLarge || frames.length === 0 || count % KEEP_EVERY === 0 ? frames : checked(frames));
      while (queue.length > (isLarge ? 0 : READ_AHEAD)) yield (await queue.shift()) as Frame[];
    }
    yield* queue;
  } catch (error) {
    // What came before a fault in the input is judged first.
    yield* queue;
    throw error;
  } finally {
    await helper.close();
  }
}
