// The log of edits. Choosing an entry undoes or redoes all the edits up to it.

import { button, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";

/** @import { Commands, State } from "./state.js" */

/**
 * @param {Commands} commands
 * @param {State} state
 */
export function historyList(commands, { history, warnings }) {
  const { done, nUndoable, undone } = history;
  const entries = [...done, ...undone].map((text, index) => {
    const steps = index + 1 - done.length;
    if (-steps > nUndoable) return html("li", {}, text); // it was made before the draft was opened
    const goThere = () => commands.edit({ action: "return", n_edits: index + 1 });
    const attributes = { class: "link", "data-focus": `edit-${index}`, "aria-current": steps === 0 && "step" };
    return html("li", { class: steps > 0 && "undone" }, button(text, goThere, attributes));
  });
  const hint = entries.length > 0 ? tr("Choose an edit to go back or forward to it.") : tr("There are no edits yet.");
  return [
    html("p", { class: "faint" }, hint),
    html("ol", { id: "edits" }, ...entries),
    warnings.length > 0 && html("h4", {}, tr("Warnings")),
    ...warnings.map((text) => html("p", { class: "faint" }, text)),
  ];
}
