// The top of the editor: what is being edited, whether it is saved, and the commands for the whole tree.

import { button, html, setAttributes } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { downloadDialog } from "./dialogs/download.js";
import { roundDialog } from "./dialogs/round.js";

/** @import { Commands, State, Status } from "./state.js" */

/**
 * @param {Commands} commands
 * @param {() => State} state
 */
export function toolbar(commands, state) {
  const title = html("h1");
  const tableName = html("span", { class: "faint" });
  const saved = html("span", { id: "saved", class: "faint", role: "status" });
  // A button that is disabled outright would drop the keyboard's focus.
  const undo = button(tr("Undo"), () => step("undo"), { id: "undo", title: "Ctrl+Z" });
  const redo = button(tr("Redo"), () => step("redo"), { id: "redo", title: "Ctrl+Y" });
  const round = button(tr("Round the cuts…"), () => commands.open(roundDialog(commands, state())), { id: "round" });
  const download = button(tr("Download…"), () => commands.open(downloadDialog(commands, state())), { id: "download" });
  const save = button(tr("Save"), commands.save, { id: "save", class: "primary", title: "Ctrl+S" });

  /** @param {"undo" | "redo"} action */
  function step(action) {
    const { nUndoable, undone } = state().history;
    if (action === "undo" ? nUndoable > 0 : undone.length > 0) commands.edit({ action });
  }

  /** @param {State} shown */
  function show(shown) {
    title.textContent = shown.title;
    tableName.textContent = shown.tableName;
    setAttributes(undo, { "aria-disabled": shown.history.nUndoable === 0 && "true" });
    setAttributes(redo, { "aria-disabled": shown.history.undone.length === 0 && "true" });
  }

  /** @param {Status["file"]} file */
  function showFile(file) {
    save.hidden = file === null;
    const text = file === null ? "" : savingText(file);
    if (saved.textContent !== text) saved.textContent = text;
    saved.classList.toggle("problem", Boolean(file?.problem));
  }

  const names = html("div", { class: "names" }, title, tableName, saved);
  const element = html(
    "header",
    { class: "toolbar" },
    names,
    html("div", { class: "row" }, undo, redo, round, download, save),
  );
  return { element, show, showFile, step };
}

/** @param {NonNullable<Status["file"]>} file */
function savingText({ name, isSaved, problem }) {
  if (problem !== null) return tr("Not saved");
  return isSaved ? tr("Saved in {file}", { file: name }) : tr("Each edit will be saved in {file}", { file: name });
}
