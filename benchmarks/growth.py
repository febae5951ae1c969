"""How time and memory grow with the rows."""

import tracemalloc
from unittest.mock import patch

import numpy as np
from sklearn.base import clone

import glasstree as gt
from benchmarks import tables
from benchmarks.learners import race, timed
from glasstree.pruning.method import FitContext
from glasstree.pruning.names import METHODS


def row_levels(model):
    """The sum over training rows of their depth, which is what growing has to pass over."""
    nodes = [model.root_]
    for node in nodes:
        nodes += node.children
    return sum(node.rows for node in nodes[1:])


def after_growing(model, X, y):
    """The time of a fit, less that of reading the table and growing trees."""
    grow, seconds = FitContext.grow, []

    def timed_grow(*arguments):
        took, tree = timed(lambda: grow(*arguments))
        seconds.append(took)
        return tree

    training = model._prepare(X, y, None, None, None)
    with patch.object(FitContext, "grow", timed_grow):
        return timed(lambda: model._fit(training))[0] - sum(seconds)


def run(options):
    print("| Work | Rows | Seconds | Seconds at 10× the rows | Ratio | n log n | Rows × depth |")
    print("|---|--:|--:|--:|--:|--:|--:|")

    def show(case, model, make_table, n_rows, measure=lambda model, X, y: timed(lambda: model.fit(X, y))[0]):
        both = [make_table(n_rows), make_table(10 * n_rows)]
        times = [[measure(model, *table) for table in both] for _ in range(options.rounds + 1)]
        small, large = np.min(times, axis=0)
        few, many = (row_levels(clone(model).set_params(pruning=None).fit(*table)) for table in both)
        ratios = f"{large / small:.1f} | {10 * np.log(10 * n_rows) / np.log(n_rows):.1f} | {many / few:.1f}"
        print(f"| {case} | {n_rows:,} | {small:.4f} | {large:.4f} | {ratios} |", flush=True)

    show("Growing a full tree", gt.CARTClassifier(pruning=None), tables.synthetic, 100_000)
    show("Fitting C4.5 with 20% missing values", gt.C45Classifier(), tables.with_missing_values, 10_000)
    for name in METHODS:
        show(f"Pruning alone, {name}", gt.CARTClassifier(pruning=name), tables.synthetic, 20_000, after_growing)

    X, y = tables.synthetic(1_000_000)
    tracemalloc.start()  # kernels allocate nothing, so this sees every array
    gt.CARTClassifier(pruning=None).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"\nOn 1,000,000 rows, a fit needs {peak / 2**20:.0f} MB, {peak / X.nbytes:.2f} times the size of the input.")

    X, y = tables.synthetic()
    model, columns = gt.CARTClassifier(pruning=None), np.ascontiguousarray(X.T)
    (seconds,) = race(lambda: model.fit(X, y), rounds=options.rounds)
    levels = row_levels(model) / len(X)
    (sorting,) = race(lambda: np.sort(columns), rounds=5)
    (one_pass,) = race(lambda: np.negative(columns, out=columns), rounds=20)
    floor = sorting + levels * one_pass
    print(
        f"On S, NumPy sorts the columns in {sorting * 1e3:.0f} ms, and reads and writes the table once in "
        f"{one_pass * 1e3:.2f} ms. One sort, plus one such pass for each of {levels:.1f} levels, would take "
        f"{floor * 1e3:.0f} ms. The fit takes {seconds * 1e3:.0f} ms, which is {seconds / floor:.1f} times as long."
    )
