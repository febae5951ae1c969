// The choice of where missing values go.

import { fill, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";

/** @typedef {import("./form.js").SplitChoice["missing"]} Missing */

const BY_ESTIMATOR = "";
const OWN = "own";

/** Its options have the numbers that the form shows for the branches. A choice has their positions. */
export class MissingChooser {
  /**
   * @param {import("./form.js").ColumnChart} chart
   * @param {number[]} numbers
   * @param {() => void} onChange
   */
  constructor(chart, numbers, onChange) {
    const { missing } = chart.start;
    this.mayLeave = chart.mayLeaveMissing;
    this.mayHaveOwn = chart.column !== null;
    this.numbers = numbers;
    // It is remembered while its branch is gone, since that may come back with the next move.
    this.wanted = typeof missing === "number" ? String(missing + 1) : (missing ?? BY_ESTIMATOR);
    this.select = html("select", { "data-focus": "split-missing" });
    this.select.addEventListener("change", () => {
      this.wanted = this.select.value;
      onChange();
    });
    const label = html("span", { class: "faint" }, tr("Missing values"));
    this.element = html("label", { class: "split-missing" }, label, this.select);
    this.draw();
  }

  /** @returns {Missing} */
  get choice() {
    const { value } = this.select;
    if (value === BY_ESTIMATOR) return null;
    return value === OWN ? OWN : this.numbers.indexOf(Number(value));
  }

  /**
   * @param {number[]} numbers of the branches that there are now
   * @param {(number: number) => number} [renumbered] what has become of each earlier one
   */
  setBranches(numbers, renumbered) {
    if (renumbered !== undefined && Number(this.wanted) > 0) this.wanted = String(renumbered(Number(this.wanted)));
    if (renumbered === undefined && numbers.join() === this.numbers.join()) return;
    this.numbers = numbers;
    this.draw();
  }

  draw() {
    /** @type {(value: string | number, text: string) => HTMLOptionElement} */
    const option = (value, text) => html("option", { value, selected: String(value) === this.wanted }, text);
    const branches = this.numbers.length > 1 ? this.numbers : []; // a single one must be parted from something
    fill(
      this.select,
      this.mayLeave && branches.length > 0 && option(BY_ESTIMATOR, tr("As the estimator would")),
      ...branches.map((number) => option(number, tr("To branch {number}", { number }))),
      (this.mayHaveOwn || branches.length === 0) && option(OWN, tr("To their own branch")),
    );
  }
}
