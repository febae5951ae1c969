// The tree, the segment table and the side panel, which all follow the draft and the chosen node.

import { caseForm } from "../case/form.js";
import { fill, html } from "../shared/dom.js";
import { keepingFocus } from "../shared/focus.js";
import { tr } from "../shared/language.js";
import { tabs } from "../shared/tabs.js";
import { Outline, ROOT } from "../tree/drawing.js";
import { TreeView } from "../tree/view.js";
import { historyList } from "./history.js";
import { NodePanel } from "./node_panel.js";
import { SegmentsPanel } from "./segments.js";

/** @import { Drawing } from "../tree/drawing.js" */
/** @import { Commands, State } from "./state.js" */

export class Workspace {
  /**
   * @param {Commands} commands
   * @param {State} state
   */
  constructor(commands, state) {
    this.commands = commands;
    this.state = state;
    this.node = new NodePanel(commands);
    this.history = html("div");
    this.case = html("div");
    this.revisionOfCase = 0;
    this.typedCase = new Map(); // so that it outlives each edit
    this.panel = tabs(
      [
        { name: "split", label: tr("The split"), content: this.node.splitting.element },
        { name: "annotations", label: tr("Name and note"), content: this.node.annotating },
        { name: "history", label: tr("Edits"), content: this.history },
        { name: "case", label: tr("Try a case"), content: this.case },
      ],
      () => this.#showCaseForm(),
    );
    this.view = new TreeView(new Outline(state.tree), {
      onSelect: () => this.#showNode(),
      onOpen: (how) => this.#openNode(how),
      onCutOff: (place) => this.#unfold(place === "all" ? place : [this.view.outline.nodes[place].id]),
    });
    this.segments = new SegmentsPanel((id) => this.#goTo(id));

    const side = html("aside", { class: "side" }, this.node.head, this.panel.element);
    side.addEventListener("keydown", (event) => event.key === "Escape" && this.view.focus());
    this.element = html("div", { class: "workspace" }, this.view.element, side, this.segments.element);
  }

  /** Draw it for the first time, once it is on the page and has a size. */
  open() {
    this.view.open(this.view.outline);
    this.#showRest();
  }

  /** The ids of the nodes that Python is to draw the children of. The chosen one is among them, to show its edit. */
  unfolded() {
    const { outline, selected } = this.view;
    const places = outline.shown().filter((place) => outline.isOpen(place) || place === selected);
    return places.map((place) => outline.nodes[place].id);
  }

  /** @param {State} state */
  show(state) {
    this.state = state;
    this.#redraw(state.tree);
    const { outline, selected } = this.view;
    this.view.settle([...outline.shownChildren(selected), selected]);
    this.#showRest();
  }

  /**
   * The chosen node stays so, by its id. If it is gone, its nearest ancestor is chosen.
   * @param {Drawing} drawing
   */
  #redraw(drawing) {
    const old = this.view.outline;
    const outline = new Outline(drawing);
    const path = old.pathTo(this.view.selected).map((place) => placeOf(outline, old.nodes[place].id));
    this.view.path.clear();
    this.view.update(outline, path.findLast((place) => place >= 0) ?? ROOT);
  }

  /**
   * Have more of the tree drawn. A request that an edit has overtaken is dropped, since the edit draws it anew.
   * @param {number[] | "all"} ids
   */
  async #unfold(ids) {
    const { state } = this;
    const { outline } = this.view;
    if (!outline.nodes.some((_, place) => outline.isCutOff(place))) return;
    const unfolded = ids === "all" ? ids : [...this.unfolded(), ...ids];
    const drawing = await this.commands.ask({ op: "tree", unfolded }).catch(() => null);
    if (drawing === null || this.state !== state) return;
    this.#redraw(drawing);
    const { selected } = this.view;
    this.view.reveal([...this.view.outline.shownChildren(selected).slice(0, 1), selected]);
  }

  /**
   * The places of some nodes, which are drawn first if need be.
   * @param {number[]} ids
   */
  async #placesOf(ids) {
    if (ids.some((id) => placeOf(this.view.outline, id) < 0)) await this.#unfold(ids);
    return ids.map((id) => placeOf(this.view.outline, id));
  }

  /** @param {number} id */
  async #goTo(id) {
    const [place] = await this.#placesOf([id]);
    if (place >= 0) this.view.goTo(place);
  }

  #showRest() {
    this.segments.show(this.state.segments);
    const list = historyList(this.commands, this.state);
    keepingFocus(
      this.history,
      () => fill(this.history, ...list),
      () => this.view.focus(),
    );
    this.#showNode();
    this.#showCaseForm();
  }

  #showNode() {
    const { outline, selected } = this.view;
    this.node.show({ state: this.state, outline, place: selected });
    this.segments.mark(outline.nodes[selected].id);
  }

  /** @param {"click" | "key"} how */
  #openNode(how) {
    if (this.panel.shown() === "history") this.panel.show("split");
    if (how === "key") this.node.focus();
  }

  /** The form depends on the tree, so it is fetched only while it is in view. */
  async #showCaseForm() {
    const { revision } = this.state.status;
    const isCurrent = () => this.state.status.revision === revision;
    if (this.panel.shown() !== "case" || this.revisionOfCase === revision) return;
    const found = await this.commands.ask({ op: "case" }).catch(() => null);
    if (found === null || !isCurrent()) return;
    this.revisionOfCase = revision;
    let nCases = 0;
    /** @param {Map<number, number>[] | null} visits */
    const markPath = async (visits) => {
      const number = ++nCases;
      const places = await this.#placesOf([...(visits?.[0].keys() ?? [])].map((node) => found.ids[node]));
      if (isCurrent() && number === nCases) this.view.markPath(new Set(places.filter((place) => place >= 0)));
    };
    fill(this.case, caseForm(found.case, markPath, this.typedCase));
  }
}

/**
 * It is -1 for a node that is not drawn.
 * @param {Outline} outline
 * @param {number} id
 */
function placeOf(outline, id) {
  return outline.nodes.findIndex((node) => node.id === id);
}
