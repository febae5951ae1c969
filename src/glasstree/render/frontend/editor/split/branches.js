// The table of what each branch would hold.

import { html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { percent } from "./figures.js";

/** @typedef {import("./figures.js").Figures} Figures */

/**
 * @param {import("./previews.js").Preview} preview
 * @param {import("./figures.js").Target} target
 * @param {number[]} numbers by which the form knows the branches. One for missing values alone has none
 */
export function branchTable({ branches }, target, numbers) {
  const hasTarget = target.kind !== "rows";
  const hasValidation = branches[0].validation !== null;

  /** @param {Figures} figures */
  function targetCell(figures) {
    if (target.kind !== "shares") return html("td", { class: "number" }, figures.text);
    const parts = figures.values.map((share, series) =>
      html("i", { style: `--place: ${percent(share)}; --colour: ${target.series[series].colour}` }),
    );
    const stack = html(
      "span",
      { class: "split-target-mark split-stack", role: "img", "aria-label": figures.text },
      ...parts,
    );
    return html("td", { title: figures.text }, stack);
  }

  /** @param {Figures | null} figures */
  function cells(figures) {
    if (figures === null) return [];
    const ofRows = html("td", { class: "number" }, figures.rowsText);
    return hasTarget ? [ofRows, targetCell(figures)] : [ofRows];
  }

  const heading = (/** @type {string} */ text, span = 1) =>
    html("th", { scope: "col", class: "number", colspan: span }, text);
  const headings = html(
    "tr",
    {},
    html("th", { scope: "col" }, tr("branch")),
    heading(tr("rows")),
    hasTarget && heading(target.label),
    hasValidation && heading(tr("validation"), hasTarget ? 2 : 1),
  );
  const rows = branches.map(({ condition, training, validation }, branch) => {
    const number = html("b", {}, String(numbers[branch] ?? ""));
    const name = html("th", { scope: "row", title: condition }, html("div", {}, number, html("span", {}, condition)));
    const ofValidation = cells(validation);
    for (const cell of ofValidation) cell.classList.add("split-validation");
    return html("tr", {}, name, ...cells(training), ...ofValidation);
  });
  return html("table", {}, html("thead", {}, headings), html("tbody", {}, ...rows));
}
