import fc from "fast-check";

/** Pieces that parsers trip on. */
export const oddText = fc.oneof(
  fc.constantFrom(
    ...[
      "",
      " ",
      "\n",
      "\n\n",
      "\r",
      "\0",
      "\ufeff",
      "\ud800",
      "😀",
      "— ",
      '"',
      "\\",
      "\\u",
      "\\ud800",
      "%",
      "%ff",
      "%00",
      "'",
      "*",
    ],
    ...[
      "{",
      "}",
      "[",
      "]",
      ",",
      ":",
      ".",
      "=",
      "-1",
      "0",
      "01",
      "1.5",
      "1e999",
      "4294967296",
      "9007199254740993",
      "null",
    ],
    ...["__proto__", "constructor", "9".repeat(400), "[".repeat(3000)],
  ),
  fc.string({ unit: "binary", maxLength: 12 }),
);

export const oddValue = fc.oneof(
  oddText,
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(undefined, -1, 2 ** 53, { toString: 0 }),
);

/** A text with one to three stretches replaced. */
export const damaged = (texts) =>
  fc
    .tuple(texts, fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(4), oddText), { minLength: 1, maxLength: 3 }))
    .map(([text, edits]) =>
      edits.reduce((sofar, [place, cut, piece]) => {
        const at = place % (sofar.length + 1);
        return sofar.slice(0, at) + piece + sofar.slice(at + cut);
      }, text),
    );

const pathsIn = (value) =>
  value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((path) => [key, ...path])])
    : [];

/** The JSON text of `document`, with another value in one place at any depth. */
export const reshaped = (document) =>
  fc.tuple(fc.constantFrom(...pathsIn(document)), oddValue).map(([path, value]) => {
    const copy = structuredClone(document);
    path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = value;
    return JSON.stringify(copy);
  });
