// A table whose cells Python has already written out.

import { html } from "./dom.js";

/**
 * @typedef {object} Table
 * @property {string[]} headings
 * @property {string[][]} rows
 * @property {string} alignments a < (left) or > (right) for each column
 * @property {number[]} marked the rows that stand out
 */

const LONG_TEXT = 14; // A cell with more characters is given room, so that it does not break into a narrow strip.

/** @param {Table} content */
export function table(content) {
  /** @param {number} column */
  const side = (column) => (content.alignments[column] === ">" ? "number" : null);
  const headings = content.headings.map((text, column) => html("th", { scope: "col", class: side(column) }, text));
  const rows = content.rows.map((cells, row) => {
    const elements = cells.map((text, column) =>
      html("td", { class: side(column) ?? (text.length > LONG_TEXT && "long") }, text),
    );
    return html("tr", { class: content.marked.includes(row) && "marked" }, ...elements);
  });
  return html("table", {}, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows));
}
