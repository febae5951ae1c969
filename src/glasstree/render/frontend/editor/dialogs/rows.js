// The rows that reach a node.

import { fill, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { table } from "../../shared/table.js";
import { choice, dialog } from "./dialog.js";

/** @import { Commands } from "../state.js" */

/**
 * @param {Commands} commands
 * @param {number} node
 * @param {boolean} hasValidation
 */
export function rowsDialog(commands, node, hasValidation) {
  const validation = html("input", { type: "checkbox" });
  const notes = html("p", { role: "status" });
  const rows = html("div", { class: "rows-of-node", tabindex: 0 });

  async function load() {
    const isValidation = validation.checked;
    try {
      const found = await commands.ask({ op: "rows", node, validation: isValidation });
      if (isValidation !== validation.checked) return;
      notes.textContent = found.note;
      fill(rows, table(found.table));
    } catch (error) {
      notes.textContent = /** @type {Error} */ (error).message;
    }
  }

  validation.addEventListener("change", load);
  load();
  const content = [hasValidation && choice(validation, tr("Show the validation rows")), notes, rows];
  const element = dialog(tr("The rows of node {node}", { node }), content);
  element.classList.add("wide");
  return element;
}
