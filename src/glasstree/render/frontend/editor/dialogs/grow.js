// Growing on from a node.

import { field, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { choice, dialog } from "./dialog.js";

/** @import { Commands, State } from "../state.js" */

/**
 * @param {Commands} commands
 * @param {State} state
 * @param {number} node
 */
export function growDialog(commands, state, node) {
  const levels = html("input", { id: "levels", type: "number", min: 1, max: 1000, placeholder: tr("no limit") });
  const boxes = state.columns.map(() => html("input", { type: "checkbox" }));
  const columns = html(
    "div",
    { class: "choices" },
    ...boxes.map((box, index) => choice(box, state.columns[index].name)),
  );
  const content = [
    html("p", {}, tr("Each unlocked leaf from here down is grown on, with the usual rules and pruning.")),
    field(tr("Levels below this node"), levels),
    html("details", {}, html("summary", {}, tr("Leave out some columns")), columns),
  ];
  const act = () => {
    const without = [...boxes.keys()].filter((index) => boxes[index].checked);
    commands.edit({ action: "grow", node, max_depth: levels.value === "" ? null : levels.valueAsNumber, without });
  };
  return dialog(tr("Grow below node {node}", { node }), content, { label: tr("Grow"), act });
}
