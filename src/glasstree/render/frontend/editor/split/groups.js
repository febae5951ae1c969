// The groups of a split on categories: a list of the categories by the target's figure, each with its group.

import { fill, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { fullestBin, rowsMark, targetMark } from "./figures.js";
import { GroupPicker } from "./group_picker.js";

/** @typedef {import("./figures.js").Bin} Bin */
/** @typedef {import("./form.js").TestEditor} TestEditor */

const MOST_LISTED = 200;
const MOST_WITHOUT_FILTER = 8;

/** @implements {TestEditor} */
export class GroupEditor {
  /**
   * @param {import("./figures.js").Distribution} distribution
   * @param {import("./figures.js").Target} target
   * @param {number[][]} start the codes in each group
   * @param {import("./form.js").OnChange} onChange
   */
  constructor(distribution, target, start, onChange) {
    const { bins } = distribution;
    this.distribution = distribution;
    this.target = target;
    this.onChange = onChange;
    this.mostRows = fullestBin(distribution).rows;
    this.searchTexts = bins.map((bin) => searchText(bin.label));
    // By code, whether the category is listed or not. A group that is emptied keeps its number, so that no other moves.
    this.groupOf = bins.map(() => 0);
    start.forEach((codes, index) => {
      for (const code of codes) this.groupOf[code] = index + 1;
    });
    /** @type {number[]} */
    this.matches = [];
    /** @type {{ code: number, picker: GroupPicker }[]} */
    this.listed = [];

    const filterLabel = tr("Filter the categories");
    this.filter = html("input", { type: "search", placeholder: tr("Filter"), "aria-label": filterLabel });
    this.filter.dataset.focus = "split-filter";
    this.filter.addEventListener("input", () => this.drawList());
    this.filter.addEventListener("keydown", (event) => this.pressKeyInFilter(event));
    this.bulkPicker = new GroupPicker(tr("Move all that match"), "split-move-all", (group) => {
      this.move(this.matches, group);
    });
    this.absentBox = html("input", { type: "checkbox", "data-focus": "split-absent" });
    this.absentBox.checked = bins.every((bin) => bin.rows === 0);
    this.absentBox.addEventListener("change", () => this.drawList());
    this.body = html("tbody");
    this.body.addEventListener("keydown", (event) => this.pressKeyInList(event));
    this.body.addEventListener("focusin", (event) => this.moveTabStop(this.rowOf(event)));
    this.missingNumber = html("span");
    this.note = html("p", { class: "faint", "aria-live": "polite" });
    this.element = this.layout();
    this.drawList();
  }

  test() {
    const groups = new Map(this.branchNumbers().map((number) => [number, /** @type {number[]} */ ([])]));
    this.groupOf.forEach((number, code) => {
      groups.get(number)?.push(code);
    });
    return { groups: [...groups.values()] };
  }

  branchNumbers() {
    return [...new Set(this.groupOf)].filter((number) => number > 0).sort((a, b) => a - b);
  }

  /** @param {import("./previews.js").Preview} preview */
  show({ missingBranch }) {
    const number = typeof missingBranch === "number" ? this.branchNumbers()[missingBranch] : undefined;
    fill(this.missingNumber, number !== undefined && `→ ${number}`);
  }

  /**
   * @param {number[]} codes
   * @param {number} group
   */
  move(codes, group) {
    for (const code of codes) this.groupOf[code] = group;
    this.drawPickers();
    this.onChange();
  }

  // The keyboard. The list is one stop of the Tab key, and the arrows lead up and down it.

  /** @param {Event} event */
  rowOf(event) {
    return this.listed.findIndex(({ picker }) => picker.element.contains(/** @type {Node} */ (event.target)));
  }

  /** @param {number} row */
  moveTabStop(row) {
    this.listed.forEach(({ picker }, other) => {
      picker.setTabStop(other === row);
    });
  }

  /** @param {KeyboardEvent} event */
  pressKeyInList(event) {
    /** @type {Record<string, number>} */
    const stepsByKey = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };
    if (!(event.key in stepsByKey)) return;
    event.preventDefault();
    const row = Math.min(Math.max(this.rowOf(event) + stepsByKey[event.key], 0), this.listed.length - 1);
    this.listed[row].picker.current.focus();
  }

  /** @param {KeyboardEvent} event */
  pressKeyInFilter(event) {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
    event.preventDefault(); // to filter is not yet to apply
    this.listed[0]?.picker.current.focus();
  }

  // Drawing.

  layout() {
    const { bins } = this.distribution;
    const hasTarget = this.target.kind !== "rows";
    const headings = html(
      "tr",
      {},
      html("th", { scope: "col" }, tr("category")),
      html("th", { scope: "col", class: "number" }, tr("rows")),
      hasTarget && html("th", { scope: "col", class: this.target.kind !== "shares" && "number" }, this.target.label),
      html("th", { scope: "col", class: "number" }, tr("branch")),
    );
    const table = html("table", {}, html("thead", {}, headings), this.body);
    const bulkLabel = html("span", { class: "faint" }, this.bulkPicker.label);
    const tools = html("div", { class: "row split-filter" }, this.filter, bulkLabel, this.bulkPicker.element);
    const count = bins.filter((bin) => bin.rows === 0).length.toLocaleString("en");
    const absentLabel = tr("List the categories without rows here ({count})", { count });
    return html(
      "div",
      {},
      bins.length > MOST_WITHOUT_FILTER && tools,
      html("div", { class: "split-categories", tabindex: -1 }, table),
      this.note,
      count !== "0" && html("label", { class: "split-check" }, this.absentBox, absentLabel),
    );
  }

  drawList() {
    const { bins, missing } = this.distribution;
    const wanted = searchText(this.filter.value.trim());
    const isMatch = (/** @type {number} */ code) =>
      (bins[code].rows > 0 || this.absentBox.checked) && this.searchTexts[code].includes(wanted);
    this.matches = [...bins.keys()].filter(isMatch);

    // A category that is asked for by its whole name is always listed, however small it is.
    const size = (/** @type {number} */ code) => (this.searchTexts[code] === wanted ? Infinity : bins[code].rows);
    const figure = (/** @type {number} */ code) => bins[code].values[0] ?? -Infinity;
    const largest = this.matches.toSorted((a, b) => size(b) - size(a)).slice(0, MOST_LISTED);
    this.listed = largest
      .sort((a, b) => figure(b) - figure(a) || 0)
      .map((code) => {
        const picker = new GroupPicker(bins[code].label, `split-category-${code}`, (group) => this.move([code], group));
        return { code, picker };
      });

    const rows = this.listed.map(({ code, picker }) => this.row(bins[code], picker.element));
    fill(this.body, ...rows, missing.rows > 0 && wanted === "" && this.row(missing, this.missingNumber));
    this.drawPickers();
    this.moveTabStop(0);
    fill(this.note, this.noteText());
  }

  noteText() {
    if (this.matches.length === 0) return tr("No category matches.");
    if (this.matches.length <= MOST_LISTED) return "";
    const fields = { listed: MOST_LISTED, count: this.matches.length.toLocaleString("en") };
    return tr("These are the {listed} largest of {count}. The others stay in their branches.", fields);
  }

  /**
   * @param {Bin} bin
   * @param {HTMLElement} branch the control that chooses it, or the number of that of the missing values
   */
  row(bin, branch) {
    const { target } = this;
    const figure = target.kind !== "shares" && html("span", {}, bin.text);
    const ofRows = [bin.rowsText, rowsMark(bin, this.mostRows)];
    const ofTarget = target.kind !== "rows" && html("div", {}, targetMark(bin, target, this.distribution), figure);
    return html(
      "tr",
      { class: bin === this.distribution.missing && "split-missing-row" },
      html("th", { scope: "row", title: bin.label }, bin.label),
      html("td", { class: "number" }, ...ofRows),
      ofTarget && html("td", { title: bin.text }, ofTarget),
      html("td", { class: "number" }, branch),
    );
  }

  drawPickers() {
    const nGroups = Math.max(this.branchNumbers().at(-1) ?? 0, 2);
    for (const { code, picker } of this.listed) picker.show(this.groupOf[code], nGroups);
    const groups = new Set(this.matches.map((code) => this.groupOf[code]));
    this.bulkPicker.show(groups.size === 1 ? [...groups][0] : 0, nGroups);
  }
}

/** @param {string} text */
function searchText(text) {
  return text.normalize("NFKC").toLowerCase();
}
