// Joining some branches of one split.

import { html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { choice, dialog } from "./dialog.js";

/** @import { Outline } from "../../tree/drawing.js" */
/** @import { Commands } from "../state.js" */

/**
 * @param {Commands} commands
 * @param {Outline} outline
 * @param {number[]} branches their places
 * @param {number} chosen the place of the chosen node, which may be one of them
 */
export function mergeDialog(commands, outline, branches, chosen) {
  const boxes = branches.map((place) => html("input", { type: "checkbox", checked: place === chosen }));
  const choices = boxes.map((box, index) => choice(box, outline.nodes[branches[index]].condition));
  const check = () => {
    const isEnough = boxes.filter((box) => box.checked).length >= 2;
    boxes[0].setCustomValidity(isEnough ? "" : tr("Tick two or more branches."));
  };
  const list = html("div", { class: "choices" }, ...choices);
  list.addEventListener("change", check);
  check();

  const act = () => {
    const ticked = branches.filter((_, index) => boxes[index].checked);
    const chosenFirst = ticked.toSorted((first, second) => Number(second === chosen) - Number(first === chosen));
    commands.edit({ action: "merge", nodes: chosenFirst.map((place) => outline.nodes[place].id) });
  };
  const rule = tr("Ranges must be neighbours. The chosen node, or else the first branch, keeps its subtree.");
  return dialog(tr("Merge branches"), [list, html("p", { class: "faint" }, rule)], { label: tr("Merge"), act });
}
