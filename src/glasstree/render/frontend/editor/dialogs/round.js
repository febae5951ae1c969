// Rounding the thresholds.

import { field, html } from "../../shared/dom.js";
import { tr } from "../../shared/language.js";
import { dialog } from "./dialog.js";

/** @import { Commands, State } from "../state.js" */

/**
 * @param {Commands} commands
 * @param {State} state
 */
export function roundDialog(commands, state) {
  const loss = html("input", { id: "max-loss", type: "number", min: 0, step: "any" });
  const stepByColumn = new Map();
  const stepFields = [];
  for (const [column, { name, isNumber, isTested }] of state.columns.entries()) {
    if (!isNumber || !isTested) continue;
    stepByColumn.set(column, html("input", { type: "number", min: 0, step: "any" }));
    stepFields.push(field(name, stepByColumn.get(column)));
  }
  const content = [
    html("p", {}, tr("Each cut becomes the shortest number that moves no training row. Those that you set stay.")),
    field(tr("For rounder numbers, let the training score get worse by at most (such as 0.005)"), loss),
    stepFields.length > 0 &&
      html(
        "details",
        {},
        html("summary", {}, tr("Round some columns to multiples of a step")),
        html("div", { class: "choices" }, ...stepFields),
      ),
  ];
  const act = () => {
    const given = [...stepByColumn].filter(([, input]) => input.value !== "");
    const steps = Object.fromEntries(given.map(([column, input]) => [column, input.valueAsNumber]));
    commands.edit({ action: "round", max_loss: loss.value === "" ? null : loss.valueAsNumber, steps });
  };
  return dialog(tr("Round the cuts"), content, { label: tr("Round"), act });
}
