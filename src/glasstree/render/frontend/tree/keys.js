// Moving through a tree by keyboard.

import { ROOT } from "./drawing.js";

/** @import { Outline } from "./drawing.js" */

/**
 * The place that a key leads to, or null if the key is not one for moving.
 * @param {Outline} outline
 * @param {number} place
 * @param {string} key
 */
export function destination(outline, place, key) {
  const level = outline.shown().filter((other) => outline.depths[other] === outline.depths[place]);
  const position = level.indexOf(place);
  switch (key) {
    case "ArrowUp":
      return Math.max(outline.parents[place], ROOT);
    case "ArrowDown":
      return outline.canFold(place) ? outline.nodes[place].children[0] : place;
    case "ArrowLeft":
      return level[position - 1] ?? place;
    case "ArrowRight":
      return level[position + 1] ?? place;
    case "Home":
      return ROOT;
    default:
      return null;
  }
}
