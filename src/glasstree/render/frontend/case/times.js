// Reading typed dates, times and durations, into the units of data/schema.py.
// Microseconds are counted in BigInt, and rounded to a float only at the end, as in Python.

import { tr } from "../shared/language.js";
import { accepted, inAscii, refused } from "./numbers.js";

/** @import { Reading } from "./numbers.js" */

const SECOND = 1_000_000n;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;
const DAY = 24n * HOUR;
const MILLISECONDS_A_DAY = 86_400_000;
const FIRST_FULL_YEAR = 1000;

// Only the year may come first, since 03/04 is in March for some readers and in April for others.
const DATE_AND_REST = /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?:日 ?|[T ]|$)(.*)$/i;
const TIME = /^(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(?: ?([ap])m)?$/i;
const ZONE = / ?(?:(?:UTC|GMT)? ?([-+])([01]?\d|2[0-3])(?::?([0-5]\d))?|UTC|GMT|Z)$/i;
const CLOCK_DURATION = /(?<![\d.:])(\d+):([0-5]\d):([0-5]\d)(?:\.(\d+))?$/;
const AMOUNT = /(\d+)(?:\.(\d+))? ?(\p{L}+),? ?/guy;
// There is no "m", which may be minutes or months.
const UNITS = /** @type {[RegExp, bigint][]} */ ([
  [/^(w|weeks?|周)$/i, 7n * DAY],
  [/^(d|days?|天)$/i, DAY],
  [/^(h|hrs?|hours?|小时)$/i, HOUR],
  [/^(mins?|minutes?|分钟?)$/i, MINUTE],
  [/^(s|secs?|seconds?|秒)$/i, SECOND],
  [/^(ms|毫秒)$/, 1000n],
  [/^(us|µs|μs|微秒)$/, 1n],
]);

/**
 * @param {string} typed
 * @returns {Reading}
 */
export function readDate(typed) {
  const date = leadingDate(inAscii(typed));
  if (!date || date.rest) {
    return refused(tr("Give a whole date that exists, with a year of four digits, or clear all its parts."));
  }
  // A date control takes the year 24 without a word.
  if (date.year < FIRST_FULL_YEAR) {
    return { encoded: date.days, text: date.text, note: tr("Read as the year {year}.", { year: date.year }) };
  }
  return accepted(date.days, date.text, typed);
}

/**
 * @param {string} typed
 * @param {boolean} hasZone whether the training times had one
 * @returns {Reading}
 */
export function readDatetime(typed, hasZone) {
  const date = leadingDate(inAscii(typed));
  const zone = ZONE.exec(date?.rest ?? "");
  const time = timeOfDay(date?.rest.slice(0, zone?.index) || "0:00");
  if (!date || time === null) {
    const example = datetimeExample(hasZone);
    return refused(tr("Type a date that exists, with the year first, and then a time, as in {example}.", { example }));
  }
  if (hasZone && !zone) {
    return refused(tr("This column had a time zone in training. Add one, such as UTC or +08:00."));
  }
  if (!hasZone && zone) {
    return refused(tr("This column had no time zone in training. Leave the zone out."));
  }
  const [, sign, hours = "0", minutes = "0"] = zone ?? [];
  const offset = (sign === "-" ? -1n : 1n) * microseconds(hours, minutes);
  const moment = BigInt(date.days) * DAY + time - offset;
  const sinceMidnight = ((moment % DAY) + DAY) % DAY;
  const text = `${dateText(Number((moment - sinceMidnight) / DAY))} ${clockText(sinceMidnight, 2)}`;
  return accepted(Number(moment), hasZone ? `${text} UTC` : text, typed);
}

/** @param {boolean} hasZone */
export function datetimeExample(hasZone) {
  return hasZone ? "2024-03-31 14:30 UTC" : "2024-03-31 14:30";
}

/**
 * @param {string} typed
 * @returns {Reading}
 */
export function readTime(typed) {
  const time = timeOfDay(inAscii(typed));
  if (time === null) {
    return refused(tr("This is not a time of day. Type one such as 14:30 or 14:30:05."));
  }
  return accepted(Number(time), clockText(time, 2), typed);
}

/**
 * Such as "90 min", "1 h 30 min", or as a tree prints it, "2 days, 1:30:00" and "-(1:30:00)".
 * @param {string} typed
 * @returns {Reading}
 */
export function readDuration(typed) {
  const text = inAscii(typed);
  const inBrackets = /^-\((.*)\)$/.exec(text)?.[1];
  const parts = durationParts(inBrackets ?? text.replace(/^-/, ""));
  if (!parts) {
    return refused(tr("Give each number its unit, as in 2 days or 1 h 30 min, or type all of 1:30:00."));
  }
  const isNegative = text.startsWith("-");
  // Python writes minus one hour as "-1 day, 23:00:00", where others would mean minus 47 hours.
  if (isNegative && inBrackets === undefined && parts.length > 1) {
    return refused(tr("The minus could apply to one part or to all. Use brackets, as in -(1 h 30 min)."));
  }
  const length = parts.reduce((total, part) => total + part);
  const days = length / DAY;
  const daysText = days === 1n ? "1 day, " : `${days} days, `;
  const lengthText = (days ? daysText : "") + clockText(length % DAY, 1);
  return accepted(Number(isNegative ? -length : length), isNegative ? `-(${lengthText})` : lengthText, typed);
}

/**
 * The microseconds of each part, or null if there is anything else in the text.
 * @param {string} text
 */
function durationParts(text) {
  const clock = CLOCK_DURATION.exec(text);
  const parts = clock ? [microseconds(clock[1], clock[2], clock[3], clock[4])] : [];
  const amounts = text.slice(0, clock?.index);
  let nRead = 0;
  for (const [part, whole, fraction = "", unitName] of amounts.matchAll(AMOUNT)) {
    const unit = UNITS.find(([names]) => names.test(unitName))?.[1];
    if (!unit) {
      return null;
    }
    parts.push((BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length));
    nRead += part.length;
  }
  return parts.length && nRead === amounts.length ? parts : null;
}

/** @param {string} text */
function leadingDate(text) {
  const match = DATE_AND_REST.exec(text);
  if (!match) {
    return null;
  }
  const [year, month, day] = match.slice(1, 4).map(Number);
  const date = new Date(0);
  const days = date.setUTCFullYear(year, month - 1, day) / MILLISECONDS_A_DAY;
  // JavaScript rolls 30 February over into March.
  return date.getUTCMonth() === month - 1 ? { year, days, text: dateText(days), rest: match[4] } : null;
}

/**
 * Microseconds since midnight, or null.
 * @param {string} text
 */
function timeOfDay(text) {
  const match = TIME.exec(text);
  if (!match) {
    return null;
  }
  const [, hours, minutes, seconds, fraction, half] = match;
  const time = microseconds(hours, minutes, seconds, fraction);
  if (!half) {
    return time < DAY ? time : null;
  }
  const noon = DAY / 2n;
  const isOnClockFace = time >= HOUR && time < noon + HOUR;
  return isOnClockFace ? (time % noon) + (half.toLowerCase() === "p" ? noon : 0n) : null;
}

/**
 * @param {string} hours
 * @param {string} minutes
 */
function microseconds(hours, minutes, seconds = "0", fraction = "") {
  const wholeSeconds = BigInt(hours) * HOUR + BigInt(minutes) * MINUTE + BigInt(seconds) * SECOND;
  return wholeSeconds + BigInt(fraction.padEnd(6, "0").slice(0, 6));
}

/** @param {number} days since 1970 */
function dateText(days) {
  return new Date(days * MILLISECONDS_A_DAY).toISOString().split("T")[0];
}

/**
 * @param {bigint} time in microseconds
 * @param {number} hourDigits
 */
function clockText(time, hourDigits) {
  /** @type {(number: bigint, digits: number) => string} */
  const padded = (number, digits) => String(number).padStart(digits, "0");
  const parts = [padded(time / HOUR, hourDigits), padded((time / MINUTE) % 60n, 2), padded((time / SECOND) % 60n, 2)];
  return parts.join(":") + (time % SECOND ? `.${padded(time % SECOND, 6)}` : "");
}
