"""A table larger than the workers' memory, beside Spark; and bins in memory."""

import logging
import multiprocessing
import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import glasstree as gt
from benchmarks import tables
from benchmarks.learners import race, timed

DEPTH, BINS, ROWS_A_FILE = 8, 255, 500_000
LOOPBACK = "127.0.0.1"


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def on_dask(files, small, unseen, rounds):
    """The seconds, leaves and score, and the peak memory of the client and of a worker."""
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    def fit(paths):
        estimator = gt.CARTClassifier(max_depth=DEPTH, pruning=None, max_bins=BINS)
        return gt.distributed.fit(estimator, dd.read_parquet(paths), "y")

    options = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="1.5GB", **options) as own, Client(own) as client:
        fit([small] * 4)
        seconds, model = min((timed(lambda: fit(files)) for _ in range(rounds)), key=lambda pair: pair[0])
        memory = peak_memory(), max(client.run(peak_memory).values())
    table = pd.read_parquet(unseen)
    return seconds, model.get_n_leaves(), model.score(table, table["y"]), *memory


def on_spark(files, small, unseen, rounds):
    os.environ["SPARK_LOCAL_IP"] = LOOPBACK
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.evaluation import MulticlassClassificationEvaluator
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    settings = {"spark.driver.host": LOOPBACK, "spark.driver.memory": "3g", "spark.ui.enabled": "false"}
    settings |= {"spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:

        def read(paths):
            table = spark.read.parquet(*paths)
            return VectorAssembler(inputCols=table.columns[:-1], outputCol="features").transform(table)

        learner = DecisionTreeClassifier(labelCol="y", maxDepth=DEPTH, maxBins=BINS, seed=0)
        learner.fit(read([small] * 4))
        seconds, model = min((timed(lambda: learner.fit(read(files))) for _ in range(rounds)), key=lambda pair: pair[0])
        judge = MulticlassClassificationEvaluator(labelCol="y", metricName="accuracy")
        return seconds, (model.numNodes + 1) // 2, judge.evaluate(model.transform(read([unseen])))


def apart(job, *arguments):
    """Run a job in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def write(folder, n_files):
    for number, n_rows in enumerate([20_000, *[ROWS_A_FILE] * (n_files + 1)]):
        tables.endless(number, n_rows).to_parquet(Path(folder, f"{number}.parquet"), use_dictionary=False)


def beside_spark(options):
    print("| Rows | Learner | Seconds | Time ÷ glasstree's | Leaves | Accuracy | Client, MB | A worker, MB |")
    print("|--:|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        apart(write, folder, n_files := options.rows // ROWS_A_FILE)
        small, unseen, *files = (str(Path(folder, f"{number}.parquet")) for number in range(n_files + 2))
        for own in (files[: max(n_files // 10, 1)], files):
            ours, leaves, score, client, worker = apart(on_dask, own, small, unseen, options.rounds)
            figures = f"{ours:.1f} | 1.0 | {leaves} | {score:.4f} | {client:.0f} | {worker:.0f}"
            print(f"| {len(own) * ROWS_A_FILE:,} | glasstree | {figures} |", flush=True)
            try:
                seconds, leaves, score = apart(on_spark, own, small, unseen, options.rounds if own != files else 1)
                print(f"| | Spark | {seconds:.1f} | {seconds / ours:.1f} | {leaves} | {score:.4f} | | |", flush=True)
            except ImportError as error:
                print(f"| | Spark was skipped: {error} |")


def in_memory(options):
    print("| Rows | Depth | Exact, s | `max_bins=255`, s | Ratio |\n|--:|--:|--:|--:|--:|")
    for n_rows, depth in ((100_000, 8), (1_000_000, 8), (3_000_000, 8), (1_000_000, None)):
        X, y = tables.synthetic(n_rows)
        models = [gt.CARTClassifier(max_depth=depth, pruning=None, max_bins=bins) for bins in (None, BINS)]
        fits = [partial(model.fit, X, y) for model in models]
        exact, binned = race(*fits, rounds=options.rounds)
        print(f"| {n_rows:,} | {depth or 'any'} | {exact:.2f} | {binned:.2f} | {exact / binned:.1f} |", flush=True)


def log_normal_table(n_rows, seed):
    random = np.random.default_rng(seed)
    X = random.lognormal(size=(n_rows, 6))
    return X, X @ random.uniform(0.5, 1.5, 6) + random.normal(size=n_rows)


def cost_of_bins(options):
    def classes(n_columns):
        shape = {"n_informative": n_columns // 2, "flip_y": 0.05}
        return lambda n_rows, seed: make_classification(n_rows, n_columns, random_state=seed, **shape)

    cases = {
        "Two classes, 200,000 × 20": (gt.CARTClassifier, classes(20), 200_000),
        "Two classes, 40,000 × 6": (gt.CARTClassifier, classes(6), 40_000),
        "An amount that is linear in log-normal columns, 200,000 × 6": (gt.CARTRegressor, log_normal_table, 200_000),
    }
    print("| Training table | Mean change | Lowest | Highest | Within 0.3 |\n|---|--:|--:|--:|--:|")
    for label, (learner, make_table, n_rows) in cases.items():
        changes = []
        for seed in range(30):
            X, y = make_table(n_rows + 100_000, seed)
            models = [learner(max_depth=DEPTH, pruning=None, max_bins=bins) for bins in (None, BINS)]
            exact, binned = (own.fit(X[:n_rows], y[:n_rows]).score(X[n_rows:], y[n_rows:]) for own in models)
            changes.append(100 * (binned - exact))
        n_close = (np.abs(changes) <= 0.3).sum()
        print(f"| {label} | {np.mean(changes):+.2f} | {min(changes):+.2f} | {max(changes):+.2f} | {n_close} |")


def run(options):
    for part in (beside_spark, in_memory, cost_of_bins):
        if options.only in part.__name__:
            part(options)
            print()
