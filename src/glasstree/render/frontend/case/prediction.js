// From the leaves that a case reaches to its prediction. This follows traverse/routing.py and `Task.decide`.

import { walk } from "./routing.js";

/** @import { CaseModel } from "./form.js" */
/** @import { Visit } from "./routing.js" */
/** @import { Trees } from "./trees.js" */

/**
 * @typedef {object} Target
 * @property {string} name
 * @property {string[]} classes there are none if it is a number
 * @property {number[]} priority the codes of the classes, in the order in which they win a tie
 * @property {number} spread of a number's predictions, which sets their decimals
 */

/**
 * @typedef {object} Task
 * @property {Target[]} targets
 * @property {{code: number, decimals: number} | null} event the class whose probability is always given
 * @property {number[][] | null} costs by predicted class, and then by actual class
 * @property {number[][] | null} utilities the same, negated and scaled to suit `tie`
 * @property {number} tie figures this close are tied
 */

/**
 * @typedef {object} Prediction
 * @property {Visit[][]} visits by tree
 * @property {number[][]} valuesByTree
 * @property {number[]} values the probabilities or numbers, with the targets side by side
 * @property {number[]} decisions by target, the code of a class or a number
 * @property {number} mainLeaf of the first tree, as `apply` gives it
 */

/**
 * @param {CaseModel} model
 * @param {Trees} trees
 * @param {number[]} row
 * @returns {Prediction}
 */
export function predict(model, trees, row) {
  const visits = trees.roots.map((_, tree) => walk(trees, tree, row));
  const leaves = visits.map((ofTree) => ofTree.filter((visit) => trees.isLeaf(visit.node)));
  const valuesByTree = leaves.map((ofTree) => blend(trees, ofTree));
  const values = combine(valuesByTree, Array.from(trees.weights), model.defaultValues);
  const mainLeaf = largestLeaf(leaves[0], model.task.tie);
  const override = overrideAt(model, mainLeaf);
  const decisions = override ? [override.value] : decide(model.task, values);
  return { visits, valuesByTree, values, decisions, mainLeaf };
}

/**
 * The class or number that a leaf was told to predict, if any. An action, such as "refer", changes no prediction.
 * @param {CaseModel} model
 * @param {number} leaf
 */
export function overrideAt(model, leaf) {
  const decision = model.treeWords?.annotations[leaf]?.decision;
  return decision && decision.override !== null ? { value: decision.override, text: decision.text } : null;
}

/**
 * @param {Task} task
 * @param {number[]} values
 */
export function decide(task, values) {
  return byTarget(task, values).map((own, position) => {
    const { classes, priority } = task.targets[position];
    if (!classes.length) {
      return own[0];
    }
    const utilities = task.utilities?.map((ofClass) => dot(ofClass, own)) ?? own;
    const tiedFrom = largest(utilities) - task.tie;
    return priority.find((code) => utilities[code] >= tiedFrom) ?? priority[0];
  });
}

/**
 * Each target's probabilities, or its one number.
 * @param {Task} task
 * @param {number[]} values
 */
export function byTarget(task, values) {
  const rest = [...values];
  return task.targets.map((target) => rest.splice(0, target.classes.length || 1));
}

/**
 * @param {number[]} first
 * @param {number[]} second
 */
export function dot(first, second) {
  return sum(first.map((number, index) => number * second[index]));
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/** @param {number[]} numbers */
export function largest(numbers) {
  return numbers.reduce((first, second) => Math.max(first, second), -Infinity);
}

/**
 * @param {Trees} trees
 * @param {Visit[]} leaves
 */
function blend(trees, leaves) {
  const values = new Array(trees.nValues).fill(0);
  for (const { node, share } of leaves) {
    trees.values(node).forEach((value, position) => {
      values[position] += value * share;
    });
  }
  return values;
}

/**
 * The trees' weighted mean, or for a rule set each class's share of the votes.
 * @param {number[][]} valuesByTree
 * @param {number[]} weights
 * @param {number[] | null} defaultValues of a rule set, for a case that gets no vote
 */
function combine(valuesByTree, weights, defaultValues) {
  const sums = valuesByTree[0].map((_, position) => {
    const ofTrees = valuesByTree.map((values) => values[position]);
    return dot(weights, ofTrees);
  });
  const total = sum(defaultValues ? sums : weights);
  return defaultValues && total === 0 ? defaultValues : sums.map((part) => part / total);
}

/**
 * The first of the leaves with the largest share.
 * @param {Visit[]} leaves in the order of their numbers
 * @param {number} tie
 */
function largestLeaf(leaves, tie) {
  const tiedFrom = largest(leaves.map((visit) => visit.share)) * (1 - tie);
  return (leaves.find((visit) => visit.share >= tiedFrom) ?? leaves[0]).node;
}
