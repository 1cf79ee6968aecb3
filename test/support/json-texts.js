import fc from "fast-check";

// Generates JSON as text, since a value has already lost its spelling: white space, escapes and number forms.

const space = fc.constantFrom("", "", "", " ", "\t", "\n", "\r\n", " \r \t");
const digits = (maxLength) =>
  fc.string({ unit: fc.constantFrom(..."0123456789"), minLength: 1, maxLength, size: "max" });
const finite = (text) => Number.isFinite(Number(text));

const anyDouble = fc
  .uint8Array({ minLength: 8, maxLength: 8 })
  .map((bytes) => new DataView(bytes.buffer).getFloat64(0))
  .filter(Number.isFinite);

export const numberText = fc.oneof(
  anyDouble.map((value) => value.toExponential()),
  anyDouble.map((value) => value.toExponential(25)),
  fc.double({ min: -1e18, max: 1e18, noNaN: true }).map((value) => value.toFixed(8)),
  fc.bigInt({ min: -(10n ** 80n), max: 10n ** 80n }).map(String),
  fc.constantFrom("-0", "0", "-0.0", "0e0", "-0E-0", "-1e-999"),
  fc
    .tuple(
      fc.integer({ min: -99_999, max: 99_999 }),
      digits(22),
      fc.constantFrom("e", "E", "e+", "e-", "E-0"),
      fc.oneof(fc.nat(22), fc.nat(330)),
    )
    .map(([whole, fraction, mark, exponent]) => `${whole}.${fraction}${mark}${exponent}`)
    .filter(finite),
);

const codePoint = fc.oneof(
  fc.nat(0x7f),
  fc.nat(0x10ffff),
  fc.integer({ min: 0xd800, max: 0xdfff }),
  fc.constantFrom(0x22, 0x2f, 0x5c, 0x7f, 0x85, 0xa0, 0x2028, 0xd7ff, 0xd83d, 0xde00, 0xe000, 0xfeff, 0xffff, 0x1f600),
);

function spell([point, style]) {
  const character = String.fromCodePoint(point);
  // JSON.stringify escapes a lone surrogate, which no file can hold raw.
  if (style === "short") return character === "/" ? "\\/" : JSON.stringify(character).slice(1, -1);
  const hex = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  return hex.map((unit) => `\\u${style === "upper" ? unit.toUpperCase() : unit}`).join("");
}

const stringText = fc
  .array(fc.tuple(codePoint, fc.constantFrom("short", "short", "lower", "upper")).map(spell), { maxLength: 4 })
  .map((characters) => `"${characters.join("")}"`);

const padded = (text) => fc.tuple(space, text, space).map((parts) => parts.join(""));

const objectOf = (value) =>
  fc
    .tuple(
      fc.uniqueArray(fc.tuple(padded(stringText), value), { selector: ([key]) => JSON.parse(key), maxLength: 6 }),
      space,
    )
    .map(([members, gap]) => `{${members.map((member) => member.join(":")).join(",")}${gap}}`);

const arrayOf = (value) =>
  fc.tuple(fc.array(value, { maxLength: 4 }), space).map(([items, gap]) => `[${items.join(",")}${gap}]`);

const scalar = fc.oneof(numberText, stringText, fc.constantFrom("true", "false", "null"));
const valueText = (depth) =>
  padded(
    depth === 0 ? scalar : fc.oneof(scalar, scalar, arrayOf(valueText(depth - 1)), objectOf(valueText(depth - 1))),
  );

export const objectText = padded(objectOf(valueText(2)));
