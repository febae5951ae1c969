// Unpacking the trees of report/case_trees.py. The names and codes are those of tree/layout.py.

// Kinds of test. Any other is looked up in a level table.
export const THRESHOLD = 1;
export const LINEAR = 3;
export const INTERVALS = 4;

/** @typedef {Int8Array | Int16Array | Int32Array | Float32Array | Float64Array} Numbers */

/**
 * @typedef {object} Packed
 * @property {keyof typeof ARRAY_TYPES} type
 * @property {string} bytes base64
 * @property {Packed} [distinct] if it is given, the bytes are positions in it, and there are none if it has one number
 * @property {number} [length] is given with `distinct`
 */

/**
 * @typedef {"kinds" | "columns" | "thresholds" | "others" | "tableSizes"} ByTest
 * @typedef {"levels" | "levelBranches" | "cuts" | "coefficients" | "termColumns" | "termLevels"} ByTableEntry
 * @typedef {Record<ByTest | ByTableEntry, Packed>} TestsData
 * @typedef {Record<ByTest | ByTableEntry | "tableStarts", Numbers>} Tests splits or surrogates
 */

/**
 * @typedef {object} TreesData
 * @property {Packed} weights by tree
 * @property {number[]} sizes
 * @property {number} nValues of each node: its probabilities or numbers, with the targets side by side
 * @property {Packed} nChildren by node
 * @property {Packed} shares
 * @property {Packed} leafValues
 * @property {Packed} innerValues
 * @property {TestsData} splits by inner node
 * @property {Packed} fallbacks
 * @property {Packed} nSurrogates
 * @property {TestsData} surrogates
 * @property {Packed} below by surrogate, the branches for the two answers of a threshold
 * @property {Packed} above
 */

const ARRAY_TYPES = {
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** All the trees of a model. Their nodes are numbered in one run, so a tree's own number is a node's less its root's. */
export class Trees {
  /** @param {TreesData} data */
  constructor(data) {
    this.weights = unpacked(data.weights);
    this.roots = Array.from(starts(data.sizes));
    this.nValues = data.nValues;
    this.nChildren = unpacked(data.nChildren);
    this.childrenBefore = starts(this.nChildren);
    this.shares = unpacked(data.shares);
    this.leafValues = unpacked(data.leafValues);
    this.innerValues = unpacked(data.innerValues);
    // For an inner node, this is also its position among the splits.
    this.splitsBefore = starts(this.nChildren.map((count) => Math.min(count, 1)));
    this.splits = unpackedTests(data.splits);
    this.fallbacks = unpacked(data.fallbacks);
    this.nSurrogates = unpacked(data.nSurrogates);
    this.surrogateStarts = starts(this.nSurrogates);
    this.surrogates = unpackedTests(data.surrogates);
    this.below = unpacked(data.below);
    this.above = unpacked(data.above);
  }

  /**
   * Nodes are in breadth-first order, so only roots and the children of earlier nodes come before this child.
   * @param {number} tree
   * @param {number} node
   */
  firstChild(tree, node) {
    return tree + 1 + this.childrenBefore[node];
  }

  /** @param {number} node */
  isLeaf(node) {
    return this.nChildren[node] === 0;
  }

  /** @param {number} node */
  values(node) {
    const isLeaf = this.isLeaf(node);
    const start = this.nValues * (isLeaf ? node - this.splitsBefore[node] : this.splitsBefore[node]);
    return (isLeaf ? this.leafValues : this.innerValues).subarray(start, start + this.nValues);
  }
}

/**
 * @param {Packed} packed
 * @returns {Numbers}
 */
export function unpacked(packed) {
  const text = atob(packed.bytes);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) {
    bytes[index] = text.charCodeAt(index);
  }
  const numbers = new ARRAY_TYPES[packed.type](bytes.buffer);
  if (!packed.distinct) {
    return numbers;
  }
  const distinct = unpacked(packed.distinct);
  return new ARRAY_TYPES[packed.distinct.type](packed.length ?? 0).map((_, index) => distinct[numbers[index] ?? 0]);
}

/**
 * @param {TestsData} data
 * @returns {Tests}
 */
function unpackedTests(data) {
  const entries = Object.entries(data).map(([name, packed]) => [name, unpacked(packed)]);
  const tests = /** @type {Tests} */ (Object.fromEntries(entries));
  // Each kind of test has tables of its own.
  const nEntriesByKind = new Int32Array(INTERVALS + 1);
  tests.tableStarts = new Int32Array(tests.kinds.length);
  tests.kinds.forEach((kind, test) => {
    tests.tableStarts[test] = nEntriesByKind[kind];
    nEntriesByKind[kind] += tests.tableSizes[test];
  });
  return tests;
}

/**
 * For the sizes 2, 0 and 3, they are 0, 2 and 2.
 * @param {ArrayLike<number>} sizes
 */
function starts(sizes) {
  const sums = new Int32Array(sizes.length);
  for (let index = 1; index < sizes.length; index++) {
    sums[index] = sums[index - 1] + sizes[index - 1];
  }
  return sums;
}
