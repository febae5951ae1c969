// The slider that prunes the tree, with the curve, the score and the matrix that follow it.

import { button, fill, html, setAttributes } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { table } from "../shared/table.js";
import { pruningCurve } from "./curve.js";

/** @import { Table } from "../shared/table.js" */

/** @typedef {{ value: number, error: number, text: string }} Cost */

/**
 * @typedef {object} Stop
 * @property {number} nLeaves
 * @property {string} size the same in words
 * @property {Cost} training
 * @property {Cost | null} heldOut
 * @property {string | null} caption which rows the figures and the matrix are of
 * @property {{ name: string, text: string }[]} figures
 * @property {Table | null} matrix
 */

/**
 * @typedef {object} Pruning
 * @property {Stop[]} stops from the largest subtree to the smallest
 * @property {number} chosen the stop that is the model
 * @property {number[]} leafFrom by place, the first stop at which a node is a leaf
 * @property {string} measure
 * @property {{ value: number, text: string }[]} ticks
 * @property {string | null} remark
 */

/**
 * @param {Pruning} pruning
 * @param {(stop: number) => void} onMove
 */
export function pruningPanel(pruning, onMove) {
  const { stops, chosen, measure, remark } = pruning;
  const curve = pruningCurve(pruning);
  // A browser that restored the slider by itself would leave the tree behind.
  const slider = html("input", { id: "slider", type: "range", min: 0, max: stops.length - 1, autocomplete: "off" });
  setAttributes(slider, { "aria-label": tr("Prune the tree") });
  slider.addEventListener("input", () => onMove(Number(slider.value)));
  const description = html("p", { id: "stop", "aria-live": "polite" });
  const reset = button(tr("Back to the model"), () => onMove(chosen), { id: "as-fitted" });
  const costs = html("p", { class: "costs" });
  const scores = html("div", { id: "stop-scores" });

  /** @param {number} stop */
  function show(stop) {
    const { size, training, heldOut, caption, figures, matrix } = stops[stop];
    slider.value = String(stop);
    setAttributes(slider, { "aria-valuetext": size });
    setAttributes(reset, { "aria-disabled": stop === chosen && "true" });
    curve.mark(stop);
    const standing = stop === chosen ? tr("This is the model.") : tr("This is not the model.");
    fill(description, html("strong", {}, size), " · ", html("span", { class: stop !== chosen && "problem" }, standing));
    fill(
      costs,
      html("span", {}, measure),
      html("span", { class: "training" }, tr("training {cost}", { cost: training.text })),
      heldOut && html("span", { class: "heldOut" }, tr("held out {cost}", { cost: heldOut.text })),
    );
    const large = figures.map(({ name, text }) => html("span", {}, `${name} `, html("strong", {}, text)));
    fill(
      scores,
      html("p", { class: "stop-figures" }, ...large),
      html("p", { class: "faint" }, caption),
      matrix && html("div", { class: "scrolls" }, table(matrix)),
    );
  }

  const heading = html("div", { class: "row" }, description, reset);
  const path = html("div", { class: "path" }, heading, costs, curve.element, slider);
  if (remark) path.append(html("p", { class: "faint" }, remark));
  return { element: html("section", { class: "dock pruning" }, path, scores), show };
}
