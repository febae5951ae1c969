// Reading a typed number. Text that two people could mean differently is refused, and never guessed at.

import { tr } from "../shared/language.js";

/**
 * What a field's text stands for.
 * @typedef {object} Reading
 * @property {number} encoded as in data/schema.py; NaN for a missing value or a new category
 * @property {string | null} text the value as the reason shows it, or null if it is missing
 * @property {string} [note] for the reader to check how it was read
 * @property {string} [problem] why it could not be read, and what to do
 */

const FULL_WIDTH_OFFSET = 0xfee0;
const PLAIN = /^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const INFINITE = /^(inf|infinity|∞)$/i;
const EITHER_MARK = /^[1-9]\d{0,2}[.,]\d{3}$/; // 1,234 and 1.234 are each a thousand in one country and one in another
const WITH_POINT = /^[1-9](\d{0,2}([, ']\d{3})+|\d?(,\d\d)+,\d{3})(\.\d*)?$/; // 1,234.5, and India's 1,23,456
const WITH_COMMA = /^(\d*,\d+|[1-9]\d{0,2}([. ']\d{3})+(,\d+)?)$/; // 1,5 and 1.234,5

/**
 * @param {string} problem
 * @returns {Reading}
 */
export function refused(problem) {
  return { encoded: NaN, text: null, problem };
}

/**
 * A value, with a note if it is not written as it was typed.
 * @param {number} encoded
 * @param {string} text
 * @param {string} typed
 * @returns {Reading}
 */
export function accepted(encoded, text, typed) {
  return text === typed.trim() ? { encoded, text } : { encoded, text, note: tr("Read as {value}.", { value: text }) };
}

/**
 * Text with ASCII in place of the full-width forms of Chinese keyboards, and of typographic signs and spaces.
 * Unicode's own normal form would not do, since it turns 10² into 102.
 * @param {string} typed
 */
export function inAscii(typed) {
  return typed
    .replace(/[！-～]/g, (character) => String.fromCharCode(character.charCodeAt(0) - FULL_WIDTH_OFFSET))
    .replace(/[−–]/g, "-")
    .replaceAll("。", ".")
    .replaceAll("’", "'")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * @param {string} typed
 * @param {boolean} mayUseDecimalComma whether the reader or the training file writes 1.5 as 1,5
 * @returns {Reading}
 */
export function readNumber(typed, mayUseDecimalComma) {
  const [, sign, digits] = /^([-+]?) ?(.*)$/.exec(inAscii(typed)) ?? [];
  /** @param {string} plain */
  const read = (plain) => {
    const value = Number(sign + plain);
    if (!Number.isFinite(value)) {
      return refused(tr("This number is too large. The largest is about 1e308."));
    }
    // 1.50 needs no note, but 1.500 does, since some would mean 1500.
    const isObvious = PLAIN.test(digits) && !EITHER_MARK.test(digits);
    const text = sign.replace("+", "") + String(Math.abs(value));
    return isObvious ? { encoded: value, text } : accepted(value, text, typed);
  };

  if (mayUseDecimalComma && EITHER_MARK.test(digits)) {
    const fields = { whole: sign + digits.replace(/[.,]/, ""), decimal: `${sign}${digits.replace(",", ".")}0` };
    return refused(tr("The mark could part thousands or decimals. Type {whole} or {decimal}.", fields));
  }
  if (PLAIN.test(digits)) {
    return read(digits);
  }
  if (WITH_POINT.test(digits)) {
    return read(digits.replace(/[, ']/g, ""));
  }
  if (WITH_COMMA.test(digits)) {
    const plain = digits.replace(/[. ']/g, "").replace(",", ".");
    if (mayUseDecimalComma) {
      return read(plain);
    }
    // Here 30,00 is as likely to be a slip for 30,000 as it is to mean 30.
    return refused(tr("This could be read in two ways. Use a point for decimals and no other mark, as in 1234.5."));
  }
  if (INFINITE.test(digits)) {
    return accepted(Number(`${sign}Infinity`), sign === "-" ? "-inf" : "inf", typed);
  }
  if (digits.endsWith("%")) {
    return refused(tr("A column may hold 12% as 12 or as 0.12. Type the number as the table has it, without %."));
  }
  return refused(tr("This is not a number. Type one such as 1234.5, with no unit, or leave the field empty."));
}
