// The segment table, with what the last edit changed.

import { button, fill, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { table } from "../shared/table.js";

/** @import { Segments } from "./state.js" */

/** @param {(id: number) => void} onChoose */
export function segmentsPanel(onChoose) {
  const element = html("section", { id: "segments", class: "dock", "aria-label": tr("Segments"), tabindex: 0 });
  /** @type {Map<number, HTMLTableRowElement>} */
  let rowById = new Map();

  /** @param {Segments} segments */
  function show(segments) {
    const drawn = table(segments.table);
    const rows = [...drawn.tBodies[0].rows].slice(0, -1);
    rowById = new Map(rows.map((row, index) => [segments.leaves[index], row]));
    for (const [id, row] of rowById) {
      // The tree reaches every leaf by keyboard, so hundreds of rows need not be stops for Tab.
      fill(
        row.cells[0],
        button(row.cells[0].textContent, () => {}, { class: "link", tabindex: -1 }),
      );
      row.addEventListener("click", () => onChoose(id));
    }
    for (const [index, { isNew, was }] of segments.changes.entries()) {
      if (isNew) rows[index].cells[0].append(html("span", { class: "change" }, tr("new")));
      for (const [column, value] of Object.entries(was)) {
        rows[index].cells[Number(column)].append(html("span", { class: "was" }, tr("was {value}", { value })));
      }
      rows[index].classList.toggle("changed", isNew || Object.keys(was).length > 0);
    }
    fill(element, drawn);
    scrollTo(drawn.querySelector(".changed"));
  }

  /** @param {number} id */
  function mark(id) {
    element.querySelector(".chosen")?.classList.remove("chosen");
    rowById.get(id)?.classList.add("chosen");
    scrollTo(rowById.get(id));
  }

  /**
   * Unlike scrollIntoView, it never moves the page around the table.
   * @param {Element | null | undefined} row
   */
  function scrollTo(row) {
    const heading = element.querySelector("th");
    if (!row || !heading) return;
    const { top, bottom } = row.getBoundingClientRect();
    const above = top - heading.getBoundingClientRect().bottom;
    element.scrollTop += Math.min(above, Math.max(bottom - element.getBoundingClientRect().bottom, 0));
  }

  return { element, show, mark };
}
