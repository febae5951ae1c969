// The files that the tree can be taken away as.

import { button, field, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { dialog } from "./dialog.js";

/** @import { Child } from "../../shared/dom.js" */
/** @import { Commands, State } from "../state.js" */

/**
 * @param {Commands} commands
 * @param {State} state
 */
export function downloadDialog(commands, state) {
  const dialect = html("select", { id: "dialect" }, ...state.dialects.map((name) => html("option", {}, name)));
  const table = html("input", { id: "sql-table", value: "data", autocomplete: "off" });
  const event = html("select", {}, ...state.classes.map((label) => html("option", {}, label)));

  /**
   * @param {string} form
   * @param {string} label
   */
  function offer(form, label) {
    const download = () => {
      element.close();
      const class_code = state.needsEvent && state.classes.length > 0 ? event.selectedIndex : null;
      commands.download({ op: "download", form, dialect: dialect.value, table: table.value, class_code });
    };
    return button(label, download, { "data-form": form });
  }

  /**
   * @param {string} description
   * @param {Child[]} controls
   */
  const entry = (description, ...controls) =>
    html("li", {}, html("p", {}, description), html("div", { class: "row" }, ...controls));

  const entries = [
    entry(
      tr("A query, checked on the training rows"),
      field(tr("Database"), dialect),
      field(tr("Its table"), table),
      offer("sql", "SQL"),
    ),
    entry(tr("A file for a scoring engine"), offer("pmml", "PMML")),
    entry(
      tr("The segments, for a spreadsheet"),
      state.needsEvent && field(tr("Ranked by"), event),
      offer("workbook", tr("Workbook")),
    ),
    entry(tr("A picture of the whole tree"), offer("svg", "SVG"), offer("png", "PNG")),
    entry(tr("A Python program that repeats the edits"), offer("script", tr("Script"))),
    entry(tr("A page to send to others"), offer("report", tr("Report"))),
  ];
  const element = dialog(tr("Download"), [html("ul", { class: "downloads" }, ...entries)]);
  return element;
}

const KEEP_FILE_MS = 60_000;

/**
 * Hand a file to the browser.
 * @param {{ name: string, base64: string }} file
 */
export function saveFile({ name, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const address = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), KEEP_FILE_MS);
}
