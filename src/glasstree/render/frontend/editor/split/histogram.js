// The target's figure above the number of rows, bin by bin, with the missing values beside them.

import { html, svg } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { fullestBin, percent, placeOnScale, rowsMark, targetMark } from "./figures.js";

/** @typedef {import("./figures.js").Bin} Bin */
/** @typedef {import("./figures.js").Distribution} Distribution */
/** @typedef {import("./figures.js").Target} Target */

/**
 * `plot` is the part that has the bins, on which the cuts are drawn.
 * @param {Distribution} distribution
 * @param {import("./axis.js").Axis} axis
 * @param {Target} target
 */
export function histogram(distribution, axis, target) {
  const { bins, missing, scale } = distribution;
  const fullest = fullestBin(distribution);
  const hasTarget = target.kind !== "rows";

  /** @param {Bin} bin */
  function column(bin) {
    const figures = [bin.label, `${tr("rows")}: ${bin.rowsText}`, hasTarget && `${target.label}: ${bin.text}`];
    return html(
      "div",
      { class: "split-bin", title: figures.filter(Boolean).join("\n") },
      hasTarget && targetMark(bin, target, distribution),
      rowsMark(bin, fullest.rows),
    );
  }

  const plot = html(
    "div",
    { class: "split-plot" },
    hasTarget && backdrop(distribution, target),
    ...bins.map(column),
    bins.length === 0 && html("p", { class: "faint" }, tr("The column has no known values.")),
    tickLabels(axis.ticks.map(({ at, text }) => ({ at: at / bins.length, text }))),
  );
  const targetTicks = scale.map(({ at, text }) => ({ at: placeOnScale(scale, at), text }));
  const rowTicks = [
    { at: 1, text: fullest.rowsText },
    { at: 0.3, text: tr("rows") },
  ];
  const scales = html("div", { class: "split-scales" }, hasTarget && tickLabels(targetTicks), tickLabels(rowTicks));
  const missingLabel = tickLabels([{ at: 0.5, text: missing.label }]);
  const beside = missing.rows > 0 && html("div", { class: "split-missing-bin" }, column(missing), missingLabel);
  return { element: html("div", { class: "split-histogram" }, scales, plot, beside), plot };
}

/** @param {import("./figures.js").Tick[]} ticks each at a share of its axis */
function tickLabels(ticks) {
  const labels = ticks.map(({ at, text }) => html("span", { style: `--place: ${percent(at)}` }, text));
  return html("div", { class: "split-ticks", "aria-hidden": "true" }, ...labels);
}

/**
 * The lines of the target's scale, and one through the dots that rest on enough rows.
 * @param {Distribution} distribution
 * @param {Target} target
 */
function backdrop({ bins, scale, enoughRows }, target) {
  /** @param {number} value */
  const height = (value) => 1 - placeOnScale(scale, value);
  const rules = scale.map(({ at }) => svg("line", { x1: 0, x2: 1, y1: height(at), y2: height(at) }));
  const points = bins.flatMap((bin, number) =>
    bin.values.length > 0 && bin.rows >= enoughRows ? [(number + 0.5) / bins.length, height(bin.values[0])] : [],
  );
  const line =
    target.kind !== "shares" && svg("polyline", { points: points.join(" "), stroke: target.series[0].colour });
  return svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, ...rules, line);
}
