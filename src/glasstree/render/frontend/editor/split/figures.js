// The marks that show the rows and the target of a bin, a category or a branch.

import { html } from "../../shared/dom.js";

/**
 * @typedef {object} Target What is shown of the target.
 * @property {"rate" | "mean" | "shares" | "rows"} kind "rows" is for several targets, of which nothing is shown
 * @property {string} label the heading of its figures
 * @property {{ name: string, colour: string }[]} series one for a rate or a mean, and one for each class of the shares
 */

/**
 * @typedef {object} Figures Of some rows.
 * @property {number} rows
 * @property {string} rowsText
 * @property {number[]} values one for each series of the target, or none if there are no rows
 * @property {string} text the values in words
 */

/** @typedef {Figures & { label: string }} Bin */
/** @typedef {{ at: number, text: string }} Tick */

/**
 * @typedef {object} Distribution
 * @property {Bin[]} bins from left to right, or by the code of a category
 * @property {Bin} missing
 * @property {Tick[]} scale of the target
 * @property {number} enoughRows the figure of fewer rows may lie beyond the scale
 * @property {import("./axis.js").Axis | null} axis none for categories without an order
 */

/** @param {number} share */
export function percent(share) {
  return `${100 * share}%`;
}

/**
 * Where a value lies on the target's scale, from 0 to 1.
 * @param {Tick[]} scale
 * @param {number} value
 */
export function placeOnScale(scale, value) {
  const low = scale[0].at;
  const high = scale[scale.length - 1].at;
  return Math.min(Math.max((value - low) / (high - low), 0), 1);
}

/** @param {Distribution} distribution */
export function fullestBin(distribution) {
  return distribution.bins.reduce((fullest, bin) => (bin.rows > fullest.rows ? bin : fullest), distribution.missing);
}

/**
 * A bar for a number of rows. The style sheet decides which way it runs, as it does for the target's mark.
 * @param {Figures} figures
 * @param {number} mostRows
 */
export function rowsMark(figures, mostRows) {
  const bar = figures.rows > 0 && html("i", { style: `--place: ${percent(figures.rows / mostRows)}` });
  return html("span", { class: "split-rows-mark" }, bar);
}

/**
 * A dot for a rate or a mean, or a stack of the classes' shares. It is pale if it rests on few rows.
 * @param {Figures} figures
 * @param {Target} target
 * @param {Distribution} distribution
 */
export function targetMark(figures, target, { scale, enoughRows }) {
  const parts = figures.values.map((value, series) => {
    const style = `--place: ${percent(placeOnScale(scale, value))}; --colour: ${target.series[series].colour}`;
    const beyond = (value > scale[scale.length - 1].at && "above") || (value < scale[0].at && "below");
    return html("i", { style, "data-beyond": target.kind !== "shares" && beyond });
  });
  const shape = target.kind === "shares" ? "split-stack" : "split-dot";
  return html("span", { class: `split-target-mark ${shape}`, "data-thin": figures.rows < enoughRows }, ...parts);
}

/**
 * The column's name, and what the colours mean.
 * @param {string} name
 * @param {Target} target
 */
export function legend(name, target) {
  const keys = target.series.map((series) =>
    html("span", { title: series.name }, html("i", { style: `--colour: ${series.colour}` }), series.name),
  );
  return html("div", { class: "split-legend" }, html("strong", { title: name }, name), ...keys);
}
