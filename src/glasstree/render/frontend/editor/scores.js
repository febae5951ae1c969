// The training and validation scores, with what the last edit changed.

import { html } from "../shared/dom.js";

/** @import { Figure, State } from "./state.js" */

/** @param {State} state */
export function scores(state) {
  const size = html("div", { id: "size" }, html("strong", {}, state.size), change(state.sizeChange, null));
  const groups = state.scores.map(({ rows, figures }) =>
    html("div", { class: "score" }, html("span", { class: "rows" }, rows), ...figures.map(figure)),
  );
  return [size, ...groups, html("p", { class: "caveat" }, state.caveat)];
}

/** @param {Figure} figure */
function figure({ name, text, meaning, change: difference, isBetter }) {
  const value = html("strong", {}, text);
  return html("span", { title: meaning }, `${name} `, value, change(difference, isBetter ? "better" : "worse"));
}

/**
 * @param {string | null} text
 * @param {"better" | "worse" | null} verdict
 */
function change(text, verdict) {
  return text !== null && html("span", { class: `change ${verdict ?? ""}` }, text);
}
