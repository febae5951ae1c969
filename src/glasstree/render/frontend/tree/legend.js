// The key to a tree's colours and marks.

import { html } from "../shared/dom.js";

/** @import { Drawing } from "./drawing.js" */

/** @param {Drawing} drawing */
export function legend(drawing) {
  const entries = drawing.legend.map(({ text, colour, hasBadge }) => {
    const swatch = colour !== null && html("span", { class: "swatch", style: `background: ${colour}` });
    return html("li", {}, swatch, hasBadge && html("span", { class: "badge" }, "?"), text);
  });
  return html("ul", { class: "legend" }, ...entries);
}
