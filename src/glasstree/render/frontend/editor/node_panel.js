// The chosen node: what can be done to it, the chart of a column, its rivals and its annotations.

import { fill, html, setAttributes } from "../shared/dom.js";
import { keepingFocus } from "../shared/focus.js";
import { tr } from "../shared/language.js";
import { nodeHeading } from "../tree/heading.js";
import { actions } from "./actions.js";
import { annotationsForm } from "./annotations.js";
import { rivalsTable } from "./rivals.js";
import { splitForm } from "./split/form.js";

/** @import { Outline } from "../tree/drawing.js" */
/** @import { Decision } from "./annotations.js" */
/** @import { Rivals } from "./rivals.js" */
/** @import { Commands, State } from "./state.js" */

/**
 * @typedef {object} NodeDetails
 * @property {boolean} isLeaf
 * @property {number | null} column that of its test; null for a leaf or a sum of columns
 * @property {number | null} lockedAt the id of the highest locked node at or above it
 * @property {string} name
 * @property {string} note
 * @property {Decision} decision
 * @property {Rivals} rivals
 * @property {boolean} hasValidation
 */

/** @typedef {{ state: State, outline: Outline, place: number }} Wanted */
/** @typedef {Wanted & { details: NodeDetails }} Chosen */

export class NodePanel {
  /** @param {Commands} commands */
  constructor(commands) {
    this.commands = commands;
    this.head = html("div", { class: "node-head" });
    this.splitting = html("div", { id: "splitting" });
    this.annotating = html("div");
    /** @type {ReturnType<typeof annotationsForm> | null} */
    this.annotations = null;
    /** @type {(Wanted & { details?: NodeDetails, column?: number }) | null} */
    this.wanted = null;
    this.isLoading = false;
    /** @type {NodeDetails | null} */
    this.drawnDetails = null;
  }

  /** @param {Wanted} wanted */
  show(wanted) {
    this.wanted = wanted;
    this.#load();
  }

  focus() {
    this.head.querySelector("button")?.focus();
  }

  /** Only the latest wish is fetched, so that holding down an arrow key piles up no work. */
  async #load() {
    if (this.isLoading) return;
    this.#setLoading(true);
    while (this.wanted !== null) {
      const { wanted } = this;
      this.wanted = null;
      try {
        await this.#fetchAndDraw(wanted);
      } catch (error) {
        if (this.wanted === null)
          fill(this.splitting, html("p", { class: "problem" }, /** @type {Error} */ (error).message));
      }
    }
    this.#setLoading(false);
  }

  /** @param {boolean} isLoading */
  #setLoading(isLoading) {
    this.isLoading = isLoading;
    for (const part of [this.head, this.splitting, this.annotating]) {
      setAttributes(part, { "aria-busy": String(isLoading) });
    }
  }

  /** @param {Wanted & { details?: NodeDetails, column?: number }} wanted */
  async #fetchAndDraw(wanted) {
    const { ask } = this.commands;
    const node = wanted.outline.nodes[wanted.place].id;
    /** @type {NodeDetails} */
    const details = wanted.details ?? (await ask({ op: "node", node }));
    if (this.wanted !== null) return;
    const bestColumn = details.rivals.entries.find((rival) => rival.column !== null)?.column ?? 0;
    const column = wanted.column ?? (details.isLeaf ? bestColumn : details.column);
    const chart = details.lockedAt === null ? await ask({ op: "column", node, column }) : null;
    if (this.wanted !== null) return;

    const chosen = { ...wanted, details };
    const head = [nodeHeading(wanted.outline, wanted.place), actions(this.commands, chosen)];
    keepingFocus(
      this.head,
      () => fill(this.head, ...head),
      () => this.focus(),
    );
    keepingFocus(
      this.splitting,
      () => this.#drawSplitting(chosen, column, chart),
      () => this.focus(),
    );
    if (this.annotations?.node !== node) {
      this.annotations = annotationsForm(this.commands, wanted.state, node);
      fill(this.annotating, this.annotations.element);
    }
    this.annotations.show(details);
  }

  /**
   * @param {Chosen} chosen
   * @param {number | null} column
   * @param {import("./split/form.js").ColumnChart | null} chart
   */
  #drawSplitting(chosen, column, chart) {
    const { ask, edit } = this.commands;
    const node = chosen.outline.nodes[chosen.place].id;
    /** @param {number} other */
    const chooseColumn = (other) => {
      this.wanted ??= { ...chosen, column: other };
      this.#load();
    };
    const rivals = rivalsTable(chosen.details.rivals, column, chooseColumn);
    if (chart === null) {
      fill(this.splitting, rivals, html("p", {}, tr("This node is locked, so its split cannot be changed.")));
      return;
    }

    const options = chosen.state.columns.map(({ name }, value) =>
      html("option", { value, selected: value === column }, name),
    );
    const sum = column === null && html("option", { disabled: true, selected: true }, tr("a sum of columns"));
    const chooser = html("select", { id: "column", "data-focus": "column" }, sum, ...options);
    chooser.addEventListener("change", () => chooseColumn(Number(chooser.value)));
    const form = splitForm(chart, {
      preview: (choice) => ask({ op: "preview", node, choice }),
      apply: (choice) => edit({ action: "split", node, choice }),
    });
    const areAllListed =
      chosen.details.rivals.entries.filter((rival) => rival.column !== null).length === options.length;
    const label = !areAllListed && html("label", { class: "column-chooser" }, tr("Any column"), chooser);
    const scrollTop = this.drawnDetails === chosen.details ? this.splitting.children[0].scrollTop : null;
    fill(this.splitting, rivals, label, form);
    this.drawnDetails = chosen.details;
    const chosenRow = /** @type {HTMLElement | null} */ (rivals.querySelector(".chosen"));
    rivals.scrollTop = scrollTop ?? (chosenRow?.offsetTop ?? 0) - rivals.clientHeight / 2;
  }
}
