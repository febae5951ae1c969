// A node's name, decision and note. Each is set when its field is left, or with Enter.

import { field, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { decisionControls } from "./decision.js";

/** @import { NodeDetails } from "./node_panel.js" */
/** @import { Commands, State } from "./state.js" */

/**
 * The form outlives the edits of its node, so that moving on to the next field loses no typing.
 * @param {Commands} commands
 * @param {State} state
 * @param {number} node
 */
export function annotationsForm(commands, state, node) {
  const nameInput = html("input", { id: "name", autocomplete: "off" });
  const noteInput = html("textarea", { id: "note", rows: 3 });
  const name = textField(tr("Name"), nameInput, (text) => commands.edit({ action: "name", node, text }));
  const note = textField(tr("Note, to say why"), noteInput, (text) => commands.edit({ action: "note", node, text }));
  const decision = decisionControls(state, (chosen) => commands.edit({ action: "decide", node, ...chosen }));
  const ofLeaf = html("div", {}, name.element, decision.element);
  const onlyForLeaves = html("p", { class: "faint" }, tr("Only a leaf has a name or a decision."));

  /** @param {NodeDetails} details */
  function show(details) {
    ofLeaf.hidden = !details.isLeaf;
    onlyForLeaves.hidden = details.isLeaf;
    name.show(details.name);
    note.show(details.note);
    decision.show(details.decision);
  }

  return { element: html("div", { class: "annotations" }, ofLeaf, onlyForLeaves, note.element), node, show };
}

/**
 * What is being typed stays, even if the saved text is changed elsewhere meanwhile. The field then says so.
 * @param {string} label
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 * @param {(text: string) => void} save
 */
function textField(label, control, save) {
  const conflict = html("p", { class: "problem", role: "alert", hidden: true });
  let saved = "";
  control.addEventListener("change", () => {
    saved = control.value;
    conflict.hidden = true;
    save(saved);
  });

  /** @param {string} text */
  function show(text) {
    const isBeingTyped = control.value !== saved;
    if (!isBeingTyped) {
      control.value = text;
    } else if (text !== saved) {
      conflict.hidden = false;
      conflict.textContent = tr("It was just set to “{text}” elsewhere. What you type here will replace that.", {
        text,
      });
    }
    saved = isBeingTyped ? text : control.value; // a field may change the line breaks of its text
  }

  return { element: html("div", {}, field(label, control), conflict), show };
}
