// A node's name, decision and note. Each is set when its field is left, or with Enter.

import { field, focusedElement, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";

/** @import { NodeDetails } from "./node_panel.js" */
/** @import { Commands, State } from "./state.js" */

/** @typedef {{ class_code?: number, amount?: number, text?: string | null }} Decision */

/**
 * The form outlives the edits of its node, so that moving on to the next field loses no typing.
 * @param {Commands} commands
 * @param {State} state
 * @param {number} node
 */
export function annotationsForm(commands, state, node) {
  const name = html("input", { id: "name", autocomplete: "off" });
  const note = html("textarea", { id: "note", rows: 3 });
  const amount = html("input", { id: "amount", type: "number", step: "any" });
  const text = html("input", { id: "action", autocomplete: "off", placeholder: tr("such as: refer") });
  const kind = html(
    "select",
    { id: "decision" },
    html("option", { value: "" }, tr("As its rows say")),
    ...state.classes.map((label, code) => html("option", { value: code }, tr("Predict {label}", { label }))),
    state.predictsAmount && html("option", { value: "amount" }, tr("Predict an amount")),
    html("option", { value: "text" }, tr("Take an action")),
  );
  const amountField = field(tr("Amount"), amount);
  const textField = field(tr("Action"), text);
  const ofLeaf = html("div", {}, field(tr("Name"), name), field(tr("Decision by hand"), kind), amountField, textField);
  const onlyForLeaves = html("p", { class: "faint" }, tr("Only a leaf has a name or a decision."));

  /** @param {Decision} decision */
  const decide = (decision) => commands.edit({ action: "decide", node, ...decision });

  function showKind() {
    amountField.hidden = kind.value !== "amount";
    textField.hidden = kind.value !== "text";
  }

  name.addEventListener("change", () => commands.edit({ action: "name", node, text: name.value }));
  note.addEventListener("change", () => commands.edit({ action: "note", node, text: note.value }));
  text.addEventListener("change", () => decide({ text: text.value }));
  amount.addEventListener("change", () => {
    if (amount.reportValidity()) decide(amount.value === "" ? {} : { amount: amount.valueAsNumber });
  });
  kind.addEventListener("change", () => {
    showKind();
    if (kind.value === "") decide({});
    else if (amountField.hidden && textField.hidden) decide({ class_code: Number(kind.value) });
  });

  /** @param {NodeDetails} details */
  function show({ isLeaf, decision, ...texts }) {
    ofLeaf.hidden = !isLeaf;
    onlyForLeaves.hidden = isLeaf;
    const focused = focusedElement(element);
    /** @type {[HTMLInputElement | HTMLTextAreaElement, string][]} */
    const values = [
      [name, texts.name],
      [note, texts.note],
      [amount, String(decision.amount ?? "")],
      [text, decision.text ?? ""],
    ];
    for (const [control, value] of values) {
      if (control !== focused) control.value = value;
    }
    const isDeciding =
      focused === kind ? !(amountField.hidden && textField.hidden) : focused === amount || focused === text;
    if (!isDeciding) kind.value = kindOf(decision);
    showKind();
  }

  const element = html("div", { class: "annotations" }, ofLeaf, onlyForLeaves, field(tr("Note, to say why"), note));
  return { element, node, show };
}

/** @param {Decision} decision */
function kindOf({ class_code, amount, text }) {
  if (class_code !== undefined) return String(class_code);
  if (amount !== undefined) return "amount";
  return text ? "text" : "";
}
