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
import { segmentsPanel } from "./segments.js";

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
    /** @type {State | null} */
    this.stateOfCase = null;
    this.panel = tabs(
      [
        { name: "split", label: tr("The split"), content: this.node.splitting },
        { name: "annotations", label: tr("Name and note"), content: this.node.annotating },
        { name: "history", label: tr("Edits"), content: this.history },
        { name: "case", label: tr("Try a case"), content: this.case },
      ],
      () => this.#showCaseForm(),
    );
    this.view = new TreeView(new Outline(state.tree), {
      onSelect: () => this.#showNode(),
      onOpen: (how) => this.#openNode(how),
    });
    this.segments = segmentsPanel((place) => place in this.state.tree.nodes && this.view.select(place));

    const side = html("aside", { class: "side" }, this.node.head, this.panel.element);
    side.addEventListener("keydown", (event) => event.key === "Escape" && this.view.focus());
    this.element = html("div", { class: "workspace" }, this.view.element, side, this.segments.element);
  }

  /** Draw it for the first time, once it is on the page and has a size. */
  open() {
    this.view.open(this.view.outline);
    this.#showRest();
  }

  /**
   * What was folded or chosen stays so, by the nodes' ids. If the chosen node is gone, its nearest ancestor is chosen.
   * @param {State} state
   */
  show(state) {
    const old = this.view.outline;
    const outline = new Outline(state.tree);
    const placeById = new Map(outline.nodes.map(({ id }, place) => [id, place]));
    /** @param {number[]} places */
    const carriedOver = (places) => places.flatMap((place) => placeById.get(old.nodes[place].id) ?? []);
    const selected = carriedOver(old.pathTo(this.view.selected)).at(-1) ?? ROOT;
    outline.folded = new Set(carriedOver([...old.folded]).filter((place) => outline.canFold(place)));
    outline.folded.delete(selected);

    this.state = state;
    this.view.path.clear();
    this.view.update(outline, selected);
    this.view.settle([...outline.shownChildren(selected), selected]);
    this.#showRest();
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
    this.segments.mark(selected);
  }

  /** @param {"click" | "key"} how */
  #openNode(how) {
    if (this.panel.shown() === "history") this.panel.show("split");
    if (how === "key") this.node.focus();
  }

  /** The form depends on the tree, so it is fetched only while it is in view. */
  async #showCaseForm() {
    const { state } = this;
    if (this.panel.shown() !== "case" || this.stateOfCase === state) return;
    const data = await this.commands.ask({ op: "case" }).catch(() => null);
    if (data === null || this.state !== state) return;
    this.stateOfCase = state;
    const form = caseForm(data, (visits) => {
      const path = [...(visits?.[0] ?? [])].filter(([place]) => place in state.tree.nodes);
      if (this.state === state) this.view.markPath(new Map(path));
    });
    fill(this.case, form);
  }
}
