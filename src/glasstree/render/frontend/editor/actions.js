// The buttons for what can be done to the chosen node.

import { button, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { growDialog } from "./dialogs/grow.js";
import { mergeDialog } from "./dialogs/merge.js";
import { rowsDialog } from "./dialogs/rows.js";

/** @import { Chosen } from "./node_panel.js" */
/** @import { Commands } from "./state.js" */

const MIN_BRANCHES_TO_MERGE = 3; // merging two is pruning

/**
 * @param {Commands} commands
 * @param {Chosen} chosen
 */
export function actions(commands, { state, outline, place, details }) {
  const node = outline.nodes[place].id;
  const { isLeaf, lockedAt } = details;
  /**
   * @param {string} name
   * @param {string} label
   * @param {() => void} act
   */
  const action = (name, label, act) => button(label, act, { id: name, "data-focus": name });
  const rows = action("rows", tr("Rows…"), () => commands.open(rowsDialog(commands, node, details.hasValidation)));

  if (lockedAt !== null) {
    const label = lockedAt === node ? tr("Unlock") : tr("Unlock node {node}", { node: lockedAt });
    const unlock = action("lock", label, () => commands.edit({ action: "unlock", node: lockedAt }));
    return html("div", { class: "row actions" }, unlock, rows);
  }

  const families = [outline.parents[place], place].map((parent) => outline.nodes[parent]?.children ?? []);
  const branches = families.find((children) => children.length >= MIN_BRANCHES_TO_MERGE);
  const merge = () => commands.open(mergeDialog(commands, outline, branches ?? [], place));
  return html(
    "div",
    { class: "row actions" },
    action("best", tr("Best split"), () => commands.edit({ action: "split", node })),
    action("grow", tr("Grow…"), () => commands.open(growDialog(commands, state, node))),
    !isLeaf && action("prune", tr("Make a leaf"), () => commands.edit({ action: "prune", node })),
    branches && action("merge", tr("Merge…"), merge),
    action("lock", tr("Lock"), () => commands.edit({ action: "lock", node })),
    rows,
  );
}
