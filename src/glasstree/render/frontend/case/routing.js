// Where a case goes. This follows kernels/router.py: a node tries its test, then its surrogates, then its fallback.

import { INTERVALS, LINEAR, THRESHOLD } from "./trees.js";

/** @import { Tests, Trees } from "./trees.js" */

const NO_ANSWER = -1;
const SHARED = NO_ANSWER; // as a fallback
const BY_VALUE = -1; // as the level of a term

// What chose a branch, if it was not a surrogate, which is given by its position.
export const BY_TEST = -1;
export const BY_FALLBACK = -2;
export const BY_SHARING = -3;

/**
 * A share of the case reaches a node.
 * @typedef {object} Visit
 * @property {number} node
 * @property {number} share
 * @property {Visit | null} parent
 * @property {number} chosenBy what chose the branch from the parent
 */

/**
 * Every node of one tree that the case reaches. A parent comes before its children.
 * @param {Trees} trees
 * @param {number} tree
 * @param {number[]} row the encoded values, with NaN for a missing one or a new category
 */
export function walk(trees, tree, row) {
  /** @type {Visit[]} */
  const visits = [{ node: trees.roots[tree], share: 1, parent: null, chosenBy: BY_TEST }];
  // The visits are also the queue of nodes to go on from.
  for (const parent of visits) {
    if (trees.isLeaf(parent.node)) {
      continue;
    }
    const firstChild = trees.firstChild(tree, parent.node);
    const { branch, chosenBy } = chooseBranch(trees, trees.splitsBefore[parent.node], row);
    if (branch !== SHARED) {
      visits.push({ node: firstChild + branch, share: parent.share, parent, chosenBy });
      continue;
    }
    for (let node = firstChild; node < firstChild + trees.nChildren[parent.node]; node++) {
      const share = parent.share * trees.shares[node];
      if (share > 0) {
        visits.push({ node, share, parent, chosenBy });
      }
    }
  }
  return visits;
}

/**
 * @param {Tests} tests
 * @param {number} test a linear one
 */
export function termsOf(tests, test) {
  return Array.from({ length: tests.tableSizes[test] }, (_, offset) => {
    const term = tests.tableStarts[test] + offset;
    const level = tests.termLevels[term] === BY_VALUE ? null : tests.termLevels[term];
    return { coefficient: tests.coefficients[term], column: tests.termColumns[term], level };
  });
}

/**
 * The terms are added in order, so that the sum is rounded exactly as in Python.
 * @param {Tests} tests
 * @param {number} test
 * @param {number[]} row
 */
export function linearSum(tests, test, row) {
  let sum = 0;
  for (const { coefficient, column, level } of termsOf(tests, test)) {
    sum += coefficient * (level === null ? row[column] : Number(row[column] === level));
  }
  return sum;
}

/**
 * @param {Trees} trees
 * @param {number} split
 * @param {number[]} row
 */
function chooseBranch(trees, split, row) {
  const ownAnswer = answer(trees.splits, split, row);
  if (ownAnswer !== NO_ANSWER) {
    return { branch: ownAnswer, chosenBy: BY_TEST };
  }
  const start = trees.surrogateStarts[split];
  for (let surrogate = start; surrogate < start + trees.nSurrogates[split]; surrogate++) {
    let branch = answer(trees.surrogates, surrogate, row);
    if (branch !== NO_ANSWER && trees.surrogates.kinds[surrogate] === THRESHOLD) {
      branch = branch ? trees.above[surrogate] : trees.below[surrogate];
    }
    if (branch !== NO_ANSWER) {
      return { branch, chosenBy: surrogate };
    }
  }
  const fallback = trees.fallbacks[split];
  return { branch: fallback, chosenBy: fallback === SHARED ? BY_SHARING : BY_FALLBACK };
}

/**
 * The branch that one test names, or NO_ANSWER.
 * @param {Tests} tests
 * @param {number} test
 * @param {number[]} row
 */
function answer(tests, test, row) {
  const kind = tests.kinds[test];
  const value = kind === LINEAR ? linearSum(tests, test, row) : row[tests.columns[test]];
  if (Number.isNaN(value)) {
    return NO_ANSWER;
  }
  if (kind === THRESHOLD || kind === LINEAR) {
    return Number(value > tests.thresholds[test]);
  }
  const start = tests.tableStarts[test];
  const stop = start + tests.tableSizes[test];
  if (kind === INTERVALS) {
    return tests.cuts.subarray(start, stop).filter((cut) => cut < value).length;
  }
  const offset = tests.levels.subarray(start, stop).indexOf(value);
  return offset < 0 ? tests.others[test] : tests.levelBranches[start + offset];
}
