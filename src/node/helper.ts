import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Frame } from "../protocol/framer.js";
import { packageFile } from "./package-file.js";

/** It keeps nothing between batches, so a small heap will do. */
const LIMITS = { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 32 };

/** One item for each line. Lists of plain values cross between threads faster than objects do. */
export interface Findings {
  canonicalData: (string | undefined)[];
  /** Undefined unless the line's hashes hold. */
  sourceDataLengths: (number | undefined)[];
}

/** A second thread that checks lines' hashes. It only saves time, so if it fails the lines are left as they came. */
export class Helper {
  /** It answers each batch once, and in order. */
  private readonly waiting: ((findings?: Findings) => void)[] = [];
  private ended = false;

  private constructor(private readonly thread: Worker) {
    thread.on("message", (findings: Findings) => this.waiting.shift()?.(findings));
    // An exit follows every error.
    thread.on("error", () => {});
    thread.on("exit", () => {
      this.ended = true;
      for (const settle of this.waiting.splice(0)) settle();
    });
  }

  static start(): Helper | undefined {
    if (availableParallelism() < 2) return undefined;
    try {
      // The parent's flags, such as --import and --input-type, are not meant for it.
      return new Helper(new Worker(packageFile("dist/helper-thread.js"), { execArgv: [], resourceLimits: LIMITS }));
    } catch {
      // Threads may be forbidden, or this package bundled into a program without its files.
      return undefined;
    }
  }

  /** Sets `known` on the frames that are sound, and never rejects. */
  async check(frames: Frame[]): Promise<void> {
    if (this.ended) return;
    this.thread.postMessage(frames.map(({ text }) => text));
    const findings = await new Promise<Findings | undefined>((settle) => this.waiting.push(settle));
    if (!findings) return;
    for (const [index, frame] of frames.entries()) {
      const sourceDataLength = findings.sourceDataLengths[index];
      if (sourceDataLength !== undefined)
        frame.known = { canonicalData: findings.canonicalData[index], sourceDataLength };
    }
  }

  async close(): Promise<void> {
    await this.thread.terminate();
  }
}
