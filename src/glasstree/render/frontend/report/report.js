// The report's script. It brings to life the parts of the page that Python has written.

import { caseForm } from "../case/form.js";
import { button, fill, html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { tabs } from "../shared/tabs.js";
import { Explorer } from "./explorer.js";

/** @import { CaseData } from "../case/form.js" */
/** @import { ReportedTree } from "./details.js" */
/** @import { Pruning } from "./pruning.js" */

/**
 * @typedef {object} Report
 * @property {ReportedTree[]} trees none for a rule set
 * @property {Pruning | null} pruning of a single tree
 * @property {CaseData} case
 */

/**
 * @param {HTMLElement} root
 * @param {Report} report
 */
function exploreTrees(root, report) {
  const explorer = new Explorer(root, report);
  for (const row of document.querySelectorAll("#segments [data-node]")) {
    const place = report.trees[0].places[Number(row.getAttribute("data-node"))];
    if (!(place in report.trees[0].details)) continue; // the leaf lies below what the page holds
    const cell = row.children[0];
    const goToLeaf = () => explorer.goTo(place);
    fill(cell, button(cell.textContent, goToLeaf, { class: "link", title: tr("Show it in the tree") }));
  }
  addEventListener("beforeprint", () => explorer.prepareToPrint());
  matchMedia("print").addEventListener("change", ({ matches }) => matches && explorer.prepareToPrint());
}

/**
 * @param {HTMLElement} root which holds the table of rules
 * @param {Report} report
 */
function exploreRules(root, report) {
  const content = caseForm(report.case, () => {});
  const side = html("aside", { class: "side" }, tabs([{ name: "case", label: tr("Try a case"), content }]).element);
  fill(root, html("div", { class: "workspace of-rules" }, ...root.children, side));
}

const root = /** @type {HTMLElement} */ (document.getElementById("explorer"));
/** @type {Report} */
const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
if (report.trees.length > 0) {
  exploreTrees(root, report);
} else {
  exploreRules(root, report);
}
