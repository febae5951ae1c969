// The key to a tree's colours and marks.

import { html } from "../shared/dom.js";
import { tr } from "../shared/language.js";

/** @import { Drawing } from "./drawing.js" */

/** @param {Drawing["legend"]} entries */
export function legend(entries) {
  const items = entries.map(({ text, colour, hasBadge }) => {
    const swatch = colour !== null && html("span", { class: "swatch", style: `background: ${colour}` });
    return html("li", {}, swatch, hasBadge && html("span", { class: "badge" }, "?"), text);
  });
  return html("ul", { class: "legend" }, ...items);
}

/**
 * On a screen, only the colours are always in view.
 * @param {Drawing["legend"]} entries
 */
export function foldedLegend(entries) {
  const colours = legend(entries.filter(({ colour }) => colour !== null));
  const rest = legend(entries.filter(({ colour }) => colour === null));
  rest.append(
    html("li", {}, tr("The small number below a box is its node. A dashed box hides as many leaves as it says.")),
  );
  return [colours, html("details", {}, html("summary", {}, tr("How to read it")), rest)];
}
