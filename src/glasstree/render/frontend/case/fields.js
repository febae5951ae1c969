// One column's field: its control, and what the reader has put in it.

import { html, setAttributes } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { accepted, inAscii, readNumber } from "./numbers.js";
import { datetimeExample, readDate, readDatetime, readDuration, readTime } from "./times.js";
import { unpacked } from "./trees.js";

/** @import { Reading } from "./numbers.js" */
/** @import { Packed } from "./trees.js" */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {"number" | "category" | "ordered" | "date" | "datetime" | "time" | "duration"} kind
 * @property {string[]} levels
 * @property {boolean} hasZone
 * @property {boolean} isOnlySurrogate
 * @property {{widened: Packed, thresholds: Packed} | null} ties narrow floats that count as a threshold
 */

/**
 * @typedef {object} Input
 * @property {HTMLInputElement | HTMLSelectElement} control
 * @property {(typed: string) => Reading} read is given only text that is not blank
 * @property {HTMLDataListElement} [suggestions]
 */

const MAX_MENU_LEVELS = 100; // More are typed, with suggestions.
const NEW_CATEGORY = "new";

export class Field {
  /**
   * @param {Column} column
   * @param {boolean} mayUseDecimalComma
   */
  constructor(column, mayUseDecimalComma) {
    this.column = column;
    this.input = inputFor(column, mayUseDecimalComma);
    this.control = this.input.control;
    this.message = html("p", { "aria-live": "polite" });
    const label = html("label", {}, html("span", {}, column.name), this.control);
    this.element = html("div", { class: "case-field" }, label, this.message, this.input.suggestions);
  }

  /**
   * Read the field, and show its note or its problem.
   * @returns {Reading}
   */
  read() {
    const typed = this.control.value;
    // A date control has no value until all its parts are filled in, but it is not then missing.
    const isEmpty = !typed.trim() && !this.control.validity.badInput;
    const reading = isEmpty ? { encoded: NaN, text: null } : this.input.read(typed);
    const message = reading.problem ?? reading.note ?? "";
    if (message !== this.message.textContent) {
      this.message.textContent = message;
    }
    this.message.className = reading.problem ? "problem" : "faint";
    setAttributes(this.control, { "aria-invalid": reading.problem && "true", "aria-description": message || null });
    return reading;
  }
}

/**
 * The browser's own controls for numbers and times are not used. They drop text that they cannot read without a word,
 * and have no microseconds or zones.
 * @param {Column} column
 * @param {boolean} mayUseDecimalComma
 * @returns {Input}
 */
function inputFor(column, mayUseDecimalComma) {
  switch (column.kind) {
    case "number":
      return numberInput(column, mayUseDecimalComma);
    case "date":
      return { control: html("input", { type: "date", max: "9999-12-31" }), read: readDate };
    case "datetime":
      return {
        control: textBox(datetimeExample(column.hasZone)),
        read: (typed) => readDatetime(typed, column.hasZone),
      };
    case "time":
      return { control: textBox("14:30"), read: readTime };
    case "duration":
      return { control: textBox("1 h 30 min"), read: readDuration };
    default:
      return column.levels.length <= MAX_MENU_LEVELS ? menuInput(column.levels) : typedCategoryInput(column.levels);
  }
}

/** @param {string} [example] */
function textBox(example) {
  const placeholder = example && tr("like {example}", { example });
  return html("input", { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false", placeholder });
}

/**
 * @param {Column} column
 * @param {boolean} mayUseDecimalComma
 * @returns {Input}
 */
function numberInput({ ties }, mayUseDecimalComma) {
  const widened = ties ? unpacked(ties.widened) : new Float64Array();
  const thresholds = ties ? unpacked(ties.thresholds) : new Float64Array();
  /** @param {string} typed */
  const read = (typed) => {
    const reading = readNumber(typed, mayUseDecimalComma);
    const tie = widened.indexOf(reading.encoded);
    return tie < 0 ? reading : accepted(thresholds[tie], String(thresholds[tie]), typed);
  };
  return { control: textBox(), read };
}

/**
 * @param {string[]} levels
 * @returns {Input}
 */
function menuInput(levels) {
  const another = tr("(another value)");
  const control = html(
    "select",
    {},
    html("option", { value: "" }, tr("(missing)")),
    ...levels.map((level, code) => html("option", { value: code }, level)),
    html("option", { value: NEW_CATEGORY }, another),
  );
  /** @param {string} chosen */
  const read = (chosen) => {
    return chosen === NEW_CATEGORY ? newCategory(another) : { encoded: Number(chosen), text: levels[Number(chosen)] };
  };
  return { control, read };
}

/**
 * @param {string[]} levels
 * @returns {Input}
 */
function typedCategoryInput(levels) {
  const control = textBox();
  // Only an id can tie suggestions to a control. A random one cannot clash with that of another form.
  const suggestions = html("datalist", { id: `levels-${Math.random().toString(36).slice(2)}` });
  control.setAttribute("list", suggestions.id);
  const looseLevels = levels.map(looseSpelling);

  /** @param {string} typed */
  const suggest = (typed) => {
    const loose = looseSpelling(typed);
    const matches = levels.filter((_, code) => looseLevels[code].includes(loose)).slice(0, MAX_MENU_LEVELS);
    suggestions.replaceChildren(...matches.map((level) => html("option", { value: level })));
  };
  suggest("");
  control.addEventListener("input", () => suggest(control.value));

  /** @param {string} typed */
  const read = (typed) => {
    const loose = looseSpelling(typed);
    const hasOneLooseMatch = looseLevels.indexOf(loose) === looseLevels.lastIndexOf(loose);
    const exactCode = levels.indexOf(typed.trim());
    const code = exactCode < 0 && hasOneLooseMatch ? looseLevels.indexOf(loose) : exactCode;
    return code < 0 ? newCategory(`“${typed.trim()}”`) : accepted(code, levels[code], typed);
  };
  return { control, read, suggestions };
}

/**
 * A category without its case, its full-width forms, and the quotes that a tree puts around some.
 * @param {string} level
 */
function looseSpelling(level) {
  return inAscii(level.replace(/^“|”$/g, "")).toLowerCase();
}

/**
 * @param {string} text
 * @returns {Reading}
 */
function newCategory(text) {
  return { encoded: NaN, text, note: tr("A category that was not met in training counts as missing.") };
}
