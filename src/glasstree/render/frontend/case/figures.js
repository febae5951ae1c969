// Rounded figures that depend on the case. They read as those of render/formats/figures.py and render/wording/rates.py do.

/** @import { Task } from "./prediction.js" */

const ROUNDING = 1e-12;
export const PREDICTION_DIGITS = 4;
const MAX_DECIMALS = 8;
const MAX_FIXED_POINT = 1e15;
const MAX_FLOAT_DIGITS = 17;
const LEAST_RISK_WITH_TWO_DECIMALS = 0.095;

/**
 * 0% and 100% always mean none and all, so nothing else is rounded to them.
 * @param {number} share
 */
export function percentText(share, decimals = 0) {
  const step = 10 ** -(decimals + 2);
  if (share > ROUNDING && share < step / 2) {
    return `<${fixedText(100 * step, decimals)}%`;
  }
  if (share >= 1 - step / 2 && share < 1 - ROUNDING) {
    return `>${fixedText(100 * (1 - step), decimals)}%`;
  }
  return `${fixedText(100 * share, decimals)}%`;
}

/**
 * A number with as many decimals as it takes to show `digits` digits of `spread`.
 * @param {number} value
 * @param {number} spread
 */
export function numberText(value, spread, digits = 3) {
  const scale = spread || Math.abs(value) || 1;
  if (!Number.isFinite(value + scale)) {
    return String(value);
  }
  const decimals = digits - 1 - Math.floor(Math.log10(scale));
  if (decimals <= MAX_DECIMALS && Math.abs(value) < MAX_FIXED_POINT) {
    return fixedText(value, Math.max(decimals, 0));
  }
  const exponent = Math.floor(Math.log10(Math.abs(value) || scale));
  const significantDigits = Math.min(Math.max(decimals + exponent + 1, 1), MAX_FLOAT_DIGITS);
  return Number(value.toPrecision(significantDigits)).toExponential();
}

/**
 * One target's predicted class or number.
 * @param {Task} task
 * @param {number} target
 * @param {number} decision
 */
export function decisionText(task, target, decision) {
  const { classes, spread, isRisk } = task.targets[target];
  if (classes.length) {
    return classes[decision];
  }
  if (isRisk) {
    return decision >= LEAST_RISK_WITH_TWO_DECIMALS ? fixedText(decision, 2) : numberText(decision, decision, 2);
  }
  // There must be enough decimals both to tell the leaves apart and to show a small prediction.
  return numberText(decision, Math.min(spread, Math.abs(decision)) || spread, PREDICTION_DIGITS);
}

/**
 * As in Python, a number that is exactly halfway, such as 12.5, goes to the even digit, and there is no -0.
 * @param {number} value
 * @param {number} decimals
 */
export function fixedText(value, decimals) {
  const isHalfway = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  return (isHalfway ? value : Number(value.toFixed(decimals))).toLocaleString("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    roundingMode: "halfEven",
    signDisplay: "negative",
  });
}
