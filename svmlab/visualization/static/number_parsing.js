// Parses numbers typed on an English or Persian keyboard. A test compares it with questions/answer_parsing.py.

/** Thrown for text that cannot be parsed. Its `message` is the catalog key of the explanation. */
class ParseError extends Error {}

const CHARACTER_REPLACEMENTS = { "٫": ".", "٬": ",", "،": ",", "−": "-", "ي": "ی", "ى": "ی", "ك": "ک" };
const SLASHED_INTEGERS_PATTERN = /(^|[^\p{Nd}.٫])(\p{Nd}+)\/(\p{Nd}+)(?![\p{Nd}.٫])/gu;
const DIGIT_BEFORE_VULGAR_FRACTION_PATTERN = /(\p{Nd})(?=[¼-¾])/gu;
const DECIMAL_COMMA_PATTERN = /^(\s*-?\d+),(\d+\s*)$/;
const NUMBER_TOKEN_PATTERN = /[^\s,;؛()[\]]+/g;
const DECIMAL_LITERAL_PATTERN = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** Return `text` with ASCII digits and separators and no format characters, like `normalize_text` in Python. */
function normalizeText(text) {
  return text
    .normalize("NFKC")
    .replace(/[٫٬،−يىك]/g, (character) => CHARACTER_REPLACEMENTS[character])
    .replace(/\p{Cf}/gu, "")
    .replace(/[۰-۹٠-٩]/g, (digit) => digit.charCodeAt(0) % 16); // each zero's code point is a multiple of 16
}

/**
 * Replace a match of SLASHED_INTEGERS_PATTERN. Persian also uses the slash as a decimal separator, so 3/4 stays a
 * fraction and ۰/۷۵ becomes 0.۷۵.
 * @throws {ParseError} If it could be either, like ۱/۵ and 0/4.
 */
function disambiguateSlash(match, prefix, leftDigits, rightDigits) {
  const isAscii = /^[0-9]+$/.test(leftDigits + rightDigits);
  const isLeftZero = Number(normalizeText(leftDigits)) === 0;
  if (isAscii && !isLeftZero) return match;
  if (!isAscii && isLeftZero) return `${prefix}0.${rightDigits}`;
  throw new ParseError("form.slash");
}

/**
 * Parse a literal that Python's `float` accepts. An infinity of either sign gives Infinity.
 * @throws {ParseError}
 */
function parseFloatLiteral(literal) {
  if (/^[+-]?nan$/i.test(literal)) return NaN;
  if (/^[+-]?inf(inity)?$/i.test(literal)) return Infinity;
  const digits = literal.replace(/(\d)_(?=\d)/g, "$1");
  if (!DECIMAL_LITERAL_PATTERN.test(digits)) throw new ParseError("form.numbers");
  return Number(digits);
}

/**
 * Parse a literal, or a fraction of two literals such as "1.5/2".
 * @throws {ParseError}
 */
function parseNumberToken(token) {
  const operands = token.split("/").map(parseFloatLiteral);
  const [numerator, denominator = 1] = operands;
  if (operands.length > 2 || denominator === 0) throw new ParseError("form.numbers");
  return numerator / denominator;
}

/**
 * Parse the numbers in `input`, which spaces, commas, semicolons or brackets separate.
 * @param {string} input
 * @param {boolean} allowDecimalComma Whether an input such as "1,5" is the single number 1.5.
 * @returns {number[]} A flat list.
 * @throws {ParseError} If a number is malformed, ambiguous or not finite.
 */
function parseNumbers(input, allowDecimalComma) {
  let text = input.replace(SLASHED_INTEGERS_PATTERN, disambiguateSlash);
  text = text.replace(DIGIT_BEFORE_VULGAR_FRACTION_PATTERN, "$1+"); // rejects 1½, which NFKC would turn into 11⁄2
  text = normalizeText(text).replace(/\s*[/⁄]\s*/g, "/");
  if (allowDecimalComma) text = text.replace(DECIMAL_COMMA_PATTERN, "$1.$2");
  const tokens = text.match(NUMBER_TOKEN_PATTERN) ?? [];
  const values = tokens.map(parseNumberToken);
  if (!values.every(Number.isFinite)) throw new ParseError("form.finite");
  return values;
}
