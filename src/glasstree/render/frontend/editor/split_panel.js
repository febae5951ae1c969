// The rivals of the chosen node, and the form that splits it on one column.

import { fill, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { rivalsTable } from "./rivals.js";
import { splitForm } from "./split/form.js";

/** @import { NodeDetails } from "./node_panel.js" */
/** @import { ColumnChart } from "./split/form.js" */
/** @import { Commands, State } from "./state.js" */

/**
 * @typedef {object} Splitting
 * @property {number} node
 * @property {NodeDetails} details
 * @property {number | null} column null is the sum of the node's own test
 * @property {ColumnChart | null} chart null if the node is locked
 */

export class SplitPanel {
  /**
   * @param {Commands} commands
   * @param {(column: number) => void} onColumn
   */
  constructor(commands, onColumn) {
    this.commands = commands;
    this.onColumn = onColumn;
    this.element = html("div", { id: "splitting" });
    /** @type {Splitting | null} */
    this.shown = null;
  }

  /**
   * The reader's choice of column stays for as long as the node and its own split do.
   * @param {number} node
   * @param {NodeDetails} details
   */
  firstColumn(node, details) {
    const { shown } = this;
    const isSame =
      shown?.node === node && shown.details.isLeaf === details.isLeaf && shown.details.column === details.column;
    if (shown && isSame) return shown.column;
    return details.isLeaf
      ? (details.rivals.entries.find((rival) => rival.column !== null)?.column ?? 0)
      : details.column;
  }

  /**
   * A split that is being prepared outlasts any edit that does not change its chart.
   * @param {Splitting} splitting
   * @param {State["columns"]} columns
   */
  show(splitting, columns) {
    const earlier = this.shown;
    this.shown = splitting;
    if (earlier !== null && contentOf(earlier) === contentOf(splitting)) return;
    const { node, details, column, chart } = splitting;
    const scrollTop = earlier?.node === node ? this.element.children[0].scrollTop : null;
    const rivals = rivalsTable(details.rivals, column, this.onColumn);
    if (chart === null) {
      fill(this.element, rivals, html("p", {}, tr("This node is locked, so its split cannot be changed.")));
      return;
    }

    const { ask, edit } = this.commands;
    const form = splitForm(chart, {
      preview: (choice) => ask({ op: "preview", node, choice }),
      apply: (choice) => edit({ action: "split", node, choice }),
    });
    const areAllListed = details.rivals.entries.filter((rival) => rival.column !== null).length === columns.length;
    fill(this.element, rivals, !areAllListed && this.#chooser(columns, column), form);
    const chosenRow = /** @type {HTMLElement | null} */ (rivals.querySelector(".chosen"));
    rivals.scrollTop = scrollTop ?? (chosenRow?.offsetTop ?? 0) - rivals.clientHeight / 2;
  }

  /** @param {string} message */
  showProblem(message) {
    this.shown = null;
    fill(this.element, html("p", { class: "problem" }, message));
  }

  /**
   * @param {State["columns"]} columns
   * @param {number | null} chosen
   */
  #chooser(columns, chosen) {
    const options = columns.map(({ name }, value) => html("option", { value, selected: value === chosen }, name));
    const sum = chosen === null && html("option", { disabled: true, selected: true }, tr("a sum of columns"));
    const chooser = html("select", { id: "column", "data-focus": "column" }, sum, ...options);
    chooser.addEventListener("change", () => this.onColumn(Number(chooser.value)));
    return html("label", { class: "column-chooser" }, tr("Any column"), chooser);
  }
}

/** @param {Splitting} splitting */
function contentOf({ node, details, column, chart }) {
  return JSON.stringify([node, details.rivals, column, chart]);
}
