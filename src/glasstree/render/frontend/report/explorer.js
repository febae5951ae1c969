// The part of the report that the reader explores: a tree, its pruning, the chosen node and a case.

import { caseForm } from "../case/form.js";
import { fill, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { tabs } from "../shared/tabs.js";
import { Outline } from "../tree/drawing.js";
import { TreeView } from "../tree/view.js";
import { nodeDetails } from "./details.js";
import { printedTree } from "./printing.js";
import { pruningPanel } from "./pruning.js";

/** @import { Report } from "./report.js" */

/**
 * What the reader has chosen. It is kept in the browser's history, so that going back or reloading restores it all.
 * @typedef {{ tree: number, stop: number, place: number }} Choices
 */

export class Explorer {
  /**
   * @param {HTMLElement} root
   * @param {Report} report
   */
  constructor(root, report) {
    this.report = report;
    this.treeIndex = 0;
    this.stop = report.pruning?.chosen ?? 0;
    /** @type {Map<number, number>[] | null} */
    this.visits = null;

    this.details = html("div", { id: "details", "aria-live": "polite" });
    const caseTab = caseForm(report.case, (visits) => this.#showCase(visits));
    this.panel = tabs([
      { name: "node", label: tr("The node"), content: this.details },
      { name: "case", label: tr("Try a case"), content: caseTab },
    ]);
    this.view = new TreeView(this.#newOutline(), {
      onSelect: () => this.#describeNode(),
      onOpen: () => this.#showDetails(),
    });
    this.chooser = html("select", { "aria-label": tr("Which tree is drawn"), autocomplete: "off" });
    this.chooser.append(...report.trees.map(({ name }) => html("option", {}, name)));
    this.chooser.addEventListener("change", () => this.#openTree(this.chooser.selectedIndex));
    if (report.trees.length > 1) this.view.tools.prepend(this.chooser);
    const canPrune = report.pruning !== null && report.pruning.stops.length > 1;
    this.pruning = report.pruning && canPrune ? pruningPanel(report.pruning, (stop) => this.#prune(stop)) : null;

    this.printed = html("div", { class: "printed" });
    const side = html("aside", { class: "side" }, this.panel.element);
    this.workspace = html("div", { class: "workspace" }, this.view.element, side, this.pruning?.element);
    const hint = tr("Click a node for its details. By keyboard: the arrows move, Space folds, and + and − zoom.");
    fill(root, this.printed, this.workspace, html("p", { class: "faint hint" }, hint));
    this.#restore(history.state);
  }

  /**
   * Go to one of the model's own nodes.
   * @param {number} place
   */
  goTo(place) {
    this.#backToModel();
    this.view.goTo(place);
    this.panel.show("node");
    this.workspace.scrollIntoView({ block: "nearest" });
    this.view.focus();
  }

  prepareToPrint() {
    fill(this.printed, ...printedTree(this.view.outline, this.#tree.name));
  }

  get #tree() {
    return this.report.trees[this.treeIndex];
  }

  #newOutline() {
    const outline = new Outline(this.#tree.drawing);
    const { pruning } = this.report;
    if (pruning) outline.isPruned = (place) => pruning.leafFrom[place] <= this.stop;
    return outline;
  }

  /** @param {Choices | null} choices They may be those of an earlier report under the same name. */
  #restore(choices) {
    if (choices && this.report.pruning?.stops[choices.stop]) this.stop = choices.stop;
    this.pruning?.show(this.stop);
    this.#openTree(choices && this.report.trees[choices.tree] ? choices.tree : 0);
    if (choices && this.#tree.details[choices.place]) this.view.select(choices.place);
  }

  /** @param {number} index */
  #openTree(index) {
    this.treeIndex = index;
    this.chooser.selectedIndex = index;
    this.view.open(this.#newOutline());
    this.#showCase(this.visits);
    this.#describeNode();
  }

  /** @param {number} stop */
  #prune(stop) {
    const { outline } = this.view;
    const wasLeaf = outline.nodes.map((_, place) => outline.isLeaf(place));
    this.stop = stop;
    this.pruning?.show(stop);
    this.view.path = stop === this.report.pruning?.chosen ? this.#pathOfCase() : new Set();
    // The highest node that has gained or lost its split is brought into view, so that each move can be seen.
    const changed = wasLeaf.findIndex((isLeaf, place) => isLeaf !== outline.isLeaf(place));
    if (changed >= 0) {
      outline.unfoldTo(changed);
      outline.folded.delete(changed);
      this.view.update();
      this.view.settle([...outline.shownChildren(changed), changed]);
    }
    this.#describeNode();
  }

  #backToModel() {
    const chosen = this.report.pruning?.chosen ?? 0;
    if (this.stop !== chosen) this.#prune(chosen);
  }

  #describeNode() {
    fill(this.details, ...nodeDetails(this.#tree, this.view.outline, this.view.selected));
    /** @type {Choices} */
    const choices = { tree: this.treeIndex, stop: this.stop, place: this.view.selected };
    history.replaceState(choices, "");
  }

  #showDetails() {
    this.panel.show("node");
    this.details.scrollIntoView({ block: "nearest" });
  }

  #pathOfCase() {
    const { places, details } = this.#tree;
    const nodes = [...(this.visits?.[this.treeIndex].keys() ?? [])];
    return new Set(nodes.map((node) => places[node]).filter((place) => place in details));
  }

  /**
   * A case is predicted by the model, so its path is shown on the model's own tree.
   * @param {Map<number, number>[] | null} visits
   */
  #showCase(visits) {
    this.visits = visits;
    const path = this.#pathOfCase();
    if (path.size > 0) this.#backToModel();
    if (path.size > 0 || this.view.path.size > 0) this.view.markPath(path);
  }
}
