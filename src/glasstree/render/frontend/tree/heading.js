// What the side panel says first of a node, in the report as in the editor.

import { html } from "../shared/dom.js";
import { tr } from "../shared/language.js";

/** @import { Outline } from "./drawing.js" */

/**
 * @param {Outline} outline
 * @param {number} place
 */
export function nodeHeading(outline, place) {
  const { id, rule, figures, note } = outline.nodes[place];
  const title = outline.isLeaf(place) ? tr("Leaf {node}", { node: id }) : tr("Node {node}", { node: id });
  return html(
    "header",
    { class: "node-heading" },
    html("h3", { id: "node-title", tabindex: -1 }, title),
    html("p", { id: "where" }, rule),
    html("p", { id: "summary", class: "faint" }, figures),
    note !== null && html("p", { class: "note" }, note),
  );
}
