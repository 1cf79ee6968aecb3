import { exceedsBytes } from "./bytes.js";
import { CocError } from "./errors.js";
import { lineTooLarge } from "./hosting.js";
import { type ByteSource, decodeText } from "./text-stream.js";

/** The text of one would-be entry. */
export interface Frame {
  text: string;
  /** The line on which it starts, from 1. */
  line: number;
  /** The input ended without a newline after it. */
  unterminated: boolean;
}

/** Cuts a stream into lines, in batches. Blank lines, line ends and outer white space are dropped. */
export async function* readFrames(source: ByteSource, maxBytes: number): AsyncGenerator<Frame[]> {
  let pending = "";
  let line = 1;
  try {
    for await (const piece of decodeText(source)) {
      const frames: Frame[] = [];
      const parts = piece.split("\n");
      parts[0] = pending + parts[0];
      pending = parts.pop() as string;
      for (const part of parts) {
        const text = part.trim();
        if (exceedsBytes(text, maxBytes)) {
          yield frames;
          throw lineTooLarge(maxBytes);
        }
        if (text !== "") frames.push({ text, line, unterminated: false });
        line++;
      }
      yield frames;
      if (pending.length > maxBytes + 1) throw lineTooLarge(maxBytes);
    }
    const text = pending.trim();
    if (exceedsBytes(text, maxBytes)) throw lineTooLarge(maxBytes);
    if (text !== "") yield [{ text, line, unterminated: true }];
  } catch (error) {
    throw error instanceof CocError ? error.at({ line }) : error;
  }
}
