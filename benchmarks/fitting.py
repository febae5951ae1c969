"""The time of a whole fit, beside that of other programs."""

from functools import partial

import numpy as np

from benchmarks import first_release, learners, tables
from benchmarks.first_release import Absent
from benchmarks.learners import Work

_PATIENCE = 10  # seconds in total, after which a learner skips the remaining rounds


def cases(c50_rscript):
    """For each row's name, a function that makes the work, and the learners to time, with glasstree first."""
    names = ("scikit-learn", "YDF", "XGBoost", "rpart", "LightGBM")
    every = {"glasstree": learners.cart} | {name: getattr(learners, name.lower().replace("-", "_")) for name in names}

    def without(*left_out):
        return {name: learner for name, learner in every.items() if name not in left_out}

    def on(table, **options):
        return lambda: Work(*table(), **options)

    c45 = {"glasstree": learners.c45, "J48": learners.j48, "C5.0": partial(learners.c50, rscript=c50_rscript)}
    c50 = {"glasstree": learners.our_c50, "C5.0": c45["C5.0"]}
    forests = {"glasstree": learners.forest, "scikit-learn": learners.scikit_learn_forest, "YDF": learners.ydf_forest}
    oblique = {"glasstree": learners.oblique, "glasstree's CART": learners.cart}
    weights = np.random.default_rng(0).uniform(0.5, 2, 100_000)
    return {
        "S, full tree": (on(tables.synthetic), every),
        "S, depth 8": (on(tables.synthetic, depth=8), every),
        "S, full tree, 2 threads": (on(tables.synthetic, threads=2), without("rpart")),
        "S, depth 8, 2 threads": (on(tables.synthetic, depth=8, threads=2), without("rpart")),
        "S, pruned by 10-fold CV, 2 threads": (
            on(tables.synthetic, pruned=True, threads=2),
            without("YDF", "XGBoost", "LightGBM"),
        ),
        "S, C4.5 with pruning": (on(tables.synthetic), c45),
        "C5.0 tree on S": (on(tables.synthetic), c50),
        "C5.0 rules on S": (on(tables.synthetic, rules=True), c50),
        "C5.0, 10 trials on S": (on(tables.synthetic, trials=10), c50),
        "Forest, 20,000 rows": (on(partial(tables.synthetic, 20_000)), forests),
        "Forest, 20,000 rows, 2 threads": (on(partial(tables.synthetic, 20_000), threads=2), forests),
        "Forest on S, 2 threads": (on(tables.synthetic, threads=2), forests),
        "Distilled tree, 5,000 × 20, including its teacher": (
            on(partial(tables.synthetic, 5_000)),
            {"glasstree": learners.distilled, "scikit-learn's forest": learners.scikit_learn_forest},
        ),
        "S, entropy": (on(tables.synthetic, entropy=True), without("LightGBM")),
        "S, sample weights": (on(tables.synthetic, weights=weights), without("LightGBM")),
        "Regression, 100,000 × 20": (on(tables.regression), without("LightGBM")),
        "10 classes, 100,000 × 20": (on(partial(tables.synthetic, n_classes=10)), without("XGBoost", "LightGBM")),
        "500 columns, 20,000 rows": (on(partial(tables.synthetic, 20_000, 500)), without("LightGBM")),
        "Flights, depth 12": (on(tables.flights, depth=12), every),
        "Flights, depth 12, with high_cardinality=None": (
            on(tables.flights, depth=12),
            {"glasstree": learners.cart_without_high_cardinality} | without("glasstree", "YDF", "rpart"),
        ),
        "Sparse, 20,000 × 20,000": (on(tables.sparse), without("YDF", "XGBoost", "rpart", "LightGBM")),
        "Oblique, 32 leaves, 10,000 rows": (on(partial(tables.synthetic, 10_000), max_leaves=32), oblique),
        "Oblique, 32 leaves, 10,000 rows, pruned by 10-fold CV": (
            on(partial(tables.synthetic, 10_000), max_leaves=32, pruned=True),
            oblique,
        ),
        "compare on credit-g": (on(tables.credit), {"glasstree": learners.compare}),
    }


def run(options):
    print("| Work | Learner | Seconds | Time ÷ glasstree's | Leaves | Training score |\n|---|---|--:|--:|--:|--:|")
    notes = set()
    for case, (make_work, racers) in cases(options.c50_rscript).items():
        if options.only.lower() not in case.lower():
            continue
        if "Sparse" not in case and "high_cardinality" not in case:  # the first release has neither
            racers = racers | {"The first release": partial(first_release.call, racers["glasstree"])}
        fits = {name: [] for name in racers}
        try:
            work = make_work()
        except (Absent, ImportError) as error:
            notes.add(f"{case} was skipped: {error}.")
            continue
        # The learners take turns, so that a slow spell of the machine affects them all alike.
        for round_number in range(options.rounds):
            for name, learner in racers.items():
                try:
                    if round_number == 0 and name == "glasstree":
                        work.leaves = learner(work).leaves  # the first fit may compile, or load compiled code
                    if round_number == 0 and name == "The first release":
                        learner(work)
                    if sum(fit.seconds for fit in fits[name]) < _PATIENCE:
                        fits[name].append(learner(work))
                except (Absent, ImportError) as error:
                    notes.add(f"{name} was skipped in “{case}”: {error}.")
                    racers = {other: racers[other] for other in racers if other != name}
        best = {name: min(own, key=lambda fit: fit.seconds) for name, own in fits.items() if own}
        for name, fit in best.items():
            ratio, heading = fit.seconds / best["glasstree"].seconds, case if name == "glasstree" else ""
            print(
                f"| {heading} | {name} | {fit.seconds:.3f} | {ratio:.2f} | {fit.leaves:,} | {fit.score:.4f} |",
                flush=True,
            )
    print("", *sorted(notes), sep="\n")
