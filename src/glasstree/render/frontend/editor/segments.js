// The segment table, with what the last edit changed.

import { button, fill, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { table } from "../shared/table.js";

/** @import { Segments } from "./state.js" */

// Laying out hundreds of rows would take longer than the edit, so at first only those around one row are made.
const ROWS_AT_FIRST = 30;

export class SegmentsPanel {
  /** @param {(id: number) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.element = html("section", { id: "segments", class: "dock", "aria-label": tr("Segments"), tabindex: 0 });
    /** @type {Segments | null} */
    this.segments = null;
    /** @type {Map<number, HTMLTableRowElement>} */
    this.rowByIndex = new Map();
  }

  /** @param {Segments} segments */
  show(segments) {
    this.segments = segments;
    const firstChanged = Math.max(segments.changes.findIndex(isChanged), 0);
    this.#drawAround(segments, firstChanged);
    this.#scrollTo(firstChanged);
  }

  /** @param {number} id of the chosen node, which need not be a leaf */
  mark(id) {
    this.element.querySelector(".chosen")?.classList.remove("chosen");
    const index = this.segments?.leaves.indexOf(id) ?? -1;
    if (this.segments === null || index < 0) return;
    if (!this.rowByIndex.has(index)) this.#drawAround(this.segments, index);
    this.rowByIndex.get(index)?.classList.add("chosen");
    this.#scrollTo(index);
  }

  /**
   * @param {Segments} segments
   * @param {number} index
   */
  #drawAround(segments, index) {
    const stop = Math.min(Math.max(index + ROWS_AT_FIRST / 2, ROWS_AT_FIRST), segments.leaves.length);
    this.#draw(segments, Math.max(stop - ROWS_AT_FIRST, 0), stop);
  }

  /**
   * @param {Segments} segments
   * @param {number} start
   * @param {number} stop
   */
  #draw(segments, start, stop) {
    const { rows: cells } = segments.table;
    const drawn = table({
      ...segments.table,
      rows: [...cells.slice(start, stop), ...cells.slice(-1)],
      marked: [stop - start],
    });
    const rows = [...drawn.tBodies[0].rows].slice(0, -1);
    this.rowByIndex = new Map(rows.map((row, place) => [start + place, row]));
    for (const [index, row] of this.rowByIndex) {
      // The tree reaches every leaf by keyboard, so the rows need not be stops for Tab.
      row.classList.add("choosable");
      row.addEventListener("click", () => this.onChoose(segments.leaves[index]));
      if (index in segments.changes) markChange(row, segments.changes[index]);
    }

    /** @param {number} index of the row that stays in view */
    const showAll = (index) => {
      const label = tr("Show all {n} segments", { n: segments.leaves.length });
      const drawAll = () => {
        this.#draw(segments, 0, segments.leaves.length);
        this.#scrollTo(index);
        this.element.focus({ preventScroll: true });
      };
      return html("tr", {}, html("td", { colspan: cells[0].length }, button(label, drawAll, { class: "link" })));
    };
    if (start > 0) rows[0].before(showAll(start));
    if (stop < segments.leaves.length) rows[rows.length - 1].after(showAll(stop));
    fill(this.element, drawn, segments.limitNote && html("p", { class: "faint" }, segments.limitNote));
  }

  /**
   * Unlike scrollIntoView, it never moves the page around the table.
   * @param {number} index
   */
  #scrollTo(index) {
    const row = this.rowByIndex.get(index);
    const heading = this.element.querySelector("th");
    if (!row || !heading) return;
    const { top, bottom } = row.getBoundingClientRect();
    const above = top - heading.getBoundingClientRect().bottom;
    this.element.scrollTop += Math.min(above, Math.max(bottom - this.element.getBoundingClientRect().bottom, 0));
  }
}

/** @param {Segments["changes"][number]} change */
function isChanged({ isNew, was }) {
  return isNew || Object.keys(was).length > 0;
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Segments["changes"][number]} change
 */
function markChange(row, change) {
  row.classList.toggle("changed", isChanged(change));
  if (change.isNew) row.cells[0].append(html("span", { class: "change" }, tr("new")));
  for (const [column, value] of Object.entries(change.was)) {
    row.cells[Number(column)].append(html("span", { class: "was" }, tr("was {value}", { value })));
  }
}
