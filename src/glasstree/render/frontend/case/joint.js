// The reason for a prediction that several trees or rules make together.

import { html } from "../shared/dom.js";
import { tr } from "../shared/language.js";
import { table } from "../shared/table.js";
import { fixedText, numberText } from "./figures.js";
import { metStep, stepList } from "./path.js";
import { decide, dot, largest, sum } from "./prediction.js";

/** @import { Child } from "../shared/dom.js" */
/** @import { Case } from "./form.js" */

/**
 * @typedef {object} Rule
 * @property {number} tree
 * @property {number} label the code of the class that it votes for
 * @property {string} vote
 * @property {{text: string, column: number}[]} clauses
 */

const MAX_LISTED_COLUMNS = 8;
const ROUNDING = 1e-14; // relative

/**
 * @param {Case} given
 * @param {Rule[]} rules
 * @returns {Child[]}
 */
export function rulesReason({ prediction, readings, row }, rules) {
  const met = rules.filter((rule) => prediction.valuesByTree[rule.tree][rule.label] > 0);
  const blocks = met.map((rule) => {
    const steps = rule.clauses.map((clause) => metStep(clause.text, readings[clause.column].text));
    return html("div", { class: "case-rule" }, html("p", { class: "marked" }, rule.vote), stepList(steps));
  });
  const summary = met.length
    ? tr("Each rule that the case meets has a vote. A class's probability is its share of the votes.")
    : tr("It meets no rule, so it gets the default class.");
  const caveat = tr("A missing value or a new category meets no condition.");
  return [html("p", {}, summary), ...blocks, row.some(Number.isNaN) && html("p", { class: "faint" }, caveat)];
}

/**
 * For a forest or boosted trees: a sum that starts at the roots' prediction and ends at the case's.
 * @param {Case} given
 * @returns {Child[]}
 */
export function meanReason(given) {
  const { model, trees, prediction } = given;
  const { task } = model;
  const { name, classes } = task.targets[0];
  const position = classes.length ? (task.event?.code ?? prediction.decisions[0]) : 0;
  const totalWeight = sum(Array.from(trees.weights));
  const treeShares = Array.from(trees.weights, (weight) => weight / totalWeight);
  const rootValues = trees.roots.map((root) => trees.values(root)[position]);
  const terms = labelledTerms(given, contributions(given, treeShares, position), prediction.values[position]);

  const scale = largest([0, ...terms.map((term) => Math.abs(term.value))]);
  const decimals = task.event?.decimals ?? 1;
  /** @param {number} value */
  const text = (value) => (classes.length ? `${fixedText(100 * value, decimals)}%` : numberText(value, scale));
  const rows = [
    [tr("before any test"), text(dot(treeShares, rootValues))],
    ...terms.map(({ label, value }) => [label, text(value).replace(/^(?!-)/, "+")]),
    [tr("this case"), text(prediction.values[position])],
  ];
  const explained = classes.length ? tr("probability of {class_name}", { class_name: classes[position] }) : name;
  const headings = [tr("How far each column moved it"), explained];
  return [
    html("p", {}, model.meanSentence),
    classes.length > 0 && !task.event && html("p", {}, votesSentence(given)),
    table({ headings, rows, alignments: "<>", marked: [rows.length - 1] }),
  ];
}

/** @param {Case} given */
function votesSentence({ model, prediction: { valuesByTree, decisions } }) {
  const agreeing = valuesByTree.filter((values) => {
    return decide(model.task, values).every((decision, target) => decision === decisions[target]);
  });
  const counts = { n_agreeing: agreeing.length, n_trees: valuesByTree.length };
  return tr("Trees that say so by themselves: {n_agreeing} of {n_trees}.", counts);
}

/**
 * By column. As in explain/votes.py, each step down a tree changes the value, which is credited to the column tested.
 * @param {Case} given
 * @param {number[]} treeShares
 * @param {number} position of the value that is explained
 */
function contributions({ trees, prediction, row }, treeShares, position) {
  const byColumn = row.map(() => 0);
  prediction.visits.forEach((visits, tree) => {
    for (const { node, share, parent } of visits) {
      if (parent) {
        const change = trees.values(node)[position] - trees.values(parent.node)[position];
        byColumn[trees.splits.columns[trees.splitsBefore[parent.node]]] += change * (treeShares[tree] * share);
      }
    }
  });
  return byColumn;
}

/**
 * The largest contributions, each labelled with the case's value, and then the total of the others.
 * @param {Case} given
 * @param {number[]} byColumn
 * @param {number} total the value that they lead to
 */
function labelledTerms({ model, readings }, byColumn, total) {
  const terms = byColumn.map((value, position) => {
    const column = model.columns[position].name;
    const { text } = readings[position];
    return { label: text === null ? tr("{column} is missing", { column }) : `${column} = ${text}`, value };
  });
  // Changes that cancel out leave an error of rounding.
  const least = ROUNDING * largest([total, ...byColumn].map(Math.abs));
  const listed = terms.filter((term) => Math.abs(term.value) > least);
  listed.sort((first, second) => Math.abs(second.value) - Math.abs(first.value));
  const unlisted = listed.splice(MAX_LISTED_COLUMNS);
  if (unlisted.length) {
    listed.push({ label: tr("all other columns"), value: sum(unlisted.map((term) => term.value)) });
  }
  return listed;
}
