// Where the cards go. It packs subtrees as picture/layout.py does, which explains the method.

import { ROOT } from "./drawing.js";

/** @import { Outline } from "./drawing.js" */

/**
 * @typedef {object} Position
 * @property {number} x of the middle of a node's card
 * @property {number} y of its top
 * @property {number} curveEnd the y at which the line into it has finished its curve
 */

/**
 * @typedef {object} Layout
 * @property {Map<number, Position>} positions by place, breadth first
 * @property {number} width
 * @property {number} height
 */

/** @typedef {{ left: number, right: number }[]} Contour The ends of a subtree at each depth. */

const FOLD_BUTTON_OVERHANG = 8;

/**
 * @param {Outline} outline
 * @returns {Layout}
 */
export function layOut(outline) {
  const shown = outline.shown();
  const { xs, width } = placeAcross(outline, shown);
  const { bands, height } = placeDown(outline, shown);
  const positions = new Map(shown.map((place) => [place, { x: xs[place], ...bands[outline.depths[place]] }]));
  return { positions, width, height };
}

/**
 * Fold a tree at the greatest depth at which it fits a space, and return that depth.
 * @param {Outline} outline
 * @param {{ width: number, height: number }} space
 * @param {number} [leastDepth] which is kept even if it does not fit
 */
export function foldToFit(outline, space, leastDepth = 0) {
  const deepest = outline.depths[outline.depths.length - 1];
  let depth = leastDepth;
  for (; depth < deepest; depth++) {
    outline.foldFrom(depth + 1);
    const { width, height } = layOut(outline);
    if (width > space.width || height > space.height) break;
  }
  outline.foldFrom(depth);
  return depth;
}

/**
 * @param {Outline} outline
 * @param {number[]} shown
 */
function placeAcross(outline, shown) {
  const { margin, gap } = outline.drawing.spacing;
  /** @type {Contour[]} */
  const contours = [];
  /** @type {number[]} of each node's middle from its parent's */
  const offsets = [];
  for (const place of shown.toReversed()) {
    const children = outline.shownChildren(place);
    /** @type {Contour} */
    const ofChildren = [];
    for (const child of children) {
      offsets[child] = addBeside(ofChildren, contours[child], gap);
    }
    const middle = children.length ? offsets[children[children.length - 1]] / 2 : 0;
    for (const child of children) {
      offsets[child] -= middle;
    }
    const halfWidth = Math.max(outline.card(place).width, outline.nodes[place].answer.width) / 2;
    const below = ofChildren.map(({ left, right }) => ({ left: left - middle, right: right - middle }));
    contours[place] = [{ left: -halfWidth, right: halfWidth }, ...below];
  }

  const leftmost = Math.min(...contours[ROOT].map((ends) => ends.left));
  const rightmost = Math.max(...contours[ROOT].map((ends) => ends.right));
  const xs = [margin - leftmost];
  for (const place of shown.slice(1)) {
    xs[place] = xs[outline.parents[place]] + offsets[place];
  }
  return { xs, width: xs[ROOT] + rightmost + margin };
}

/**
 * Move a subtree to the right until it clears its earlier siblings, and add it to their contour.
 * @param {Contour} siblings
 * @param {Contour} contour
 * @param {number} gap
 * @returns {number} how far it moved
 */
function addBeside(siblings, contour, gap) {
  const nCommonLevels = Math.min(siblings.length, contour.length);
  let shift = 0;
  for (let level = 0; level < nCommonLevels; level++) {
    shift = Math.max(shift, siblings[level].right - contour[level].left + gap);
  }
  for (const [level, ends] of contour.entries()) {
    const left = level < nCommonLevels ? siblings[level].left : ends.left + shift;
    siblings[level] = { left, right: ends.right + shift };
  }
  return shift;
}

/**
 * Each depth has a band of its own, with a row of answers above a row of nodes.
 * @param {Outline} outline
 * @param {number[]} shown
 */
function placeDown(outline, shown) {
  const { margin, drop, stub } = outline.drawing.spacing;
  /** @type {number[][]} */
  const levels = [];
  for (const place of shown) {
    levels[outline.depths[place]] ??= [];
    levels[outline.depths[place]].push(place);
  }
  const bands = [];
  let bottom = margin - drop - stub;
  for (const level of levels) {
    const curveEnd = bottom + drop;
    const y = curveEnd + Math.max(...level.map((place) => outline.nodes[place].answer.height)) + stub;
    bands.push({ y, curveEnd });
    bottom = y + Math.max(...level.map((place) => outline.card(place).height));
  }
  return { bands, height: bottom + margin + FOLD_BUTTON_OVERHANG };
}
