// Places on the horizontal axis, which are counted in bins from its left end.

/** @typedef {{ value: number, text: string }} Stop A round value that a cut can snap to, with the text to send. */

/**
 * @typedef {object} Axis
 * @property {boolean} isDiscrete whether each bin has a single value
 * @property {number[]} limits those values, or else the edges of the bins with the two outer ones
 * @property {Stop[]} stops rising
 * @property {import("./figures.js").Tick[]} ticks
 * @property {string} note
 */

/** @param {Axis} axis */
export function axisLength(axis) {
  return axis.isDiscrete ? axis.limits.length : axis.limits.length - 1;
}

/**
 * Where a cut is drawn. One beyond the bins is drawn at their end.
 * @param {Axis} axis
 * @param {number} value
 */
export function placeOfCut(axis, value) {
  const { limits } = axis;
  const nPassed = limits.filter((limit) => limit <= value).length;
  if (axis.isDiscrete) return nPassed;
  if (nPassed === 0) return 0;
  if (nPassed === limits.length) return axisLength(axis);
  const low = limits[nPassed - 1];
  const high = limits[nPassed];
  return nPassed - 1 + (value / 2 - low / 2) / (high / 2 - low / 2); // the difference of halves cannot overflow
}
