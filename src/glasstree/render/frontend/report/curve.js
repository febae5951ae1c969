// The pruning curve. Its points are the slider's stops, evenly spaced, so that it lines up with the slider below it.

import { html, setAttributes, svg } from "../shared/dom.js";
import { tr } from "../shared/language.js";

/** @import { Pruning } from "./pruning.js" */

const MAX_LABELS = 7;

/**
 * Its lengths are percentages, so that it takes any width and its text keeps its size.
 * @param {Pruning} pruning
 */
export function pruningCurve({ stops, ticks, chosen, measure }) {
  const lowest = ticks[0].value;
  const highest = ticks[ticks.length - 1].value;
  /** @param {number} stop */
  const x = (stop) => `${(100 * stop) / (stops.length - 1)}%`;
  /** @param {number} cost */
  const y = (cost) => `${(100 * (highest - Math.max(cost, lowest))) / (highest - lowest)}%`;

  const plot = svg("svg", { role: "img", "aria-label": tr("The pruning curve: {measure} by leaves", { measure }) });
  for (const [position, { value, text }] of ticks.entries()) {
    plot.append(svg("line", { class: "grid", x1: 0, x2: "100%", y1: y(value), y2: y(value) }));
    const isLabelled = ticks.length <= 4 || position % 2 === 0;
    if (isLabelled) plot.append(svg("text", { x: -8, y: y(value), dy: 4, "text-anchor": "end" }, text));
  }
  const stopsPerLabel = Math.ceil(stops.length / MAX_LABELS);
  for (const [stop, { nLeaves }] of stops.entries()) {
    if ((stops.length - 1 - stop) % stopsPerLabel !== 0) continue;
    plot.append(svg("text", { x: x(stop), y: "100%", dy: 14, "text-anchor": "middle" }, String(nLeaves)));
  }

  const marker = svg("line", { class: "marker", y1: 0, y2: "100%" });
  plot.append(svg("line", { class: "reference", x1: x(chosen), x2: x(chosen), y1: 0, y2: "100%" }), marker);
  for (const series of /** @type {const} */ (["training", "heldOut"])) {
    const group = plot.appendChild(svg("g", { class: series }));
    for (const [stop, { [series]: point }] of stops.entries()) {
      if (point === null) continue;
      const next = stops[stop + 1]?.[series];
      const here = { x1: x(stop), y1: y(point.value) };
      if (next) group.append(svg("line", { ...here, x2: x(stop + 1), y2: y(next.value) }));
      const range = { y1: y(point.value - point.error), y2: y(point.value + point.error) };
      group.append(svg("line", { class: "error", x1: x(stop), x2: x(stop), ...range }));
      group.append(svg("circle", { cx: x(stop), cy: y(point.value), r: 2 }));
    }
  }
  return {
    element: html("div", { class: "curve" }, plot),
    /** @param {number} stop */
    mark: (stop) => setAttributes(marker, { x1: x(stop), x2: x(stop) }),
  };
}
