"""Each learner, set to grow the same tree as far as its options allow. Each returns one timed fit."""

import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import glasstree as gt
from benchmarks.first_release import Absent
from benchmarks.reference import size_of

WEKA = Path("/usr/share/java/weka.jar")
_LONGEST = 150  # seconds


@dataclass
class Work:
    X: object
    y: np.ndarray
    weights: np.ndarray | None = None
    depth: int | None = None
    max_leaves: int | None = None
    entropy: bool = False
    threads: int = 1
    pruned: bool = False
    rules: bool = False
    trials: int = 1
    leaves: int = 0  # of glasstree's tree, for a program that must be given a size

    @property
    def regression(self):
        return self.y.dtype.kind == "f"

    @property
    def frame(self):
        return pd.DataFrame(self.X).rename(columns=lambda name: f"x{name}")

    def score(self, predictions):
        """Accuracy or R², on the training rows."""
        return 1 - np.var(self.y - predictions) / np.var(self.y) if self.regression else np.mean(self.y == predictions)


@dataclass
class Fit:
    seconds: float
    leaves: int
    score: float


def timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def race(*calls, rounds=4):
    """The fastest time of each call. They take turns, so that a slow spell of the machine affects them alike."""
    times = [[timed(call)[0] for call in calls] for _ in range(rounds)]
    return np.min(times, axis=0)


def _estimator(model, work):
    seconds, _ = timed(lambda: model.fit(work.X, work.y, work.weights))
    return Fit(seconds, size_of(model), work.score(model.predict(work.X)))


def _criterion(work):
    return "squared_error" if work.regression else "entropy" if work.entropy else "gini"


def cart(work):
    kind = gt.CARTRegressor if work.regression else gt.CARTClassifier
    pruning = "auto" if work.pruned else None
    limits = {"max_depth": work.depth, "max_leaf_nodes": work.max_leaves}
    return _estimator(kind(criterion=_criterion(work), pruning=pruning, n_jobs=work.threads, **limits), work)


def cart_without_high_cardinality(work):
    """It splits a column of many categories as the other programs do, with no allowance for chance."""
    return _estimator(gt.CARTClassifier(max_depth=work.depth, pruning=None, high_cardinality=None), work)


def oblique(work):
    pruning = "auto" if work.pruned else None
    return _estimator(gt.ObliqueClassifier(max_leaf_nodes=work.max_leaves, pruning=pruning, n_jobs=work.threads), work)


def compare(work):
    """The size and the score are those of the learner that it recommends."""
    seconds, comparison = timed(lambda: gt.compare(work.X, work.y, n_jobs=work.threads))
    recommended = comparison.table.loc[comparison.recommended]
    return Fit(seconds, round(recommended["n_leaves"]), recommended["score"])


def c45(work):
    return _estimator(gt.C45Classifier(n_jobs=work.threads), work)


def our_c50(work):
    return _estimator(gt.C50Classifier(rules=work.rules, trials=work.trials, n_jobs=work.threads), work)


def distilled(work):
    return _estimator(gt.DistilledClassifier(n_jobs=work.threads), work)


def forest(work):
    return _estimator(gt.ForestClassifier(n_jobs=work.threads, oob_score=False), work)


def scikit_learn_forest(work):
    return _estimator(RandomForestClassifier(n_jobs=work.threads, random_state=0), work)


def ydf_forest(work):
    """YDF keeps its default limits of depth 16 and five rows in a leaf, so its trees are smaller than glasstree's."""
    import ydf

    ydf.verbose(0)
    table = work.frame.assign(y=work.y)
    options = {"num_trees": 100, "compute_oob_performances": False, "num_threads": work.threads}
    seconds, model = timed(lambda: ydf.RandomForestLearner(label="y", **options).train(table))
    return Fit(seconds, (model.num_nodes() + 100) // 2, work.score(model.predict_class(table).astype(int)))


def scikit_learn(work):
    """Always one unpruned tree, on one thread."""
    kind = DecisionTreeRegressor if work.regression else DecisionTreeClassifier
    model = kind(criterion=_criterion(work), max_depth=work.depth, random_state=0)
    if isinstance(work.X, pd.DataFrame):
        model.set_params(categorical_features=(work.X.dtypes == "category").to_numpy())
    return _estimator(model, work)


def ydf(work):
    """It classifies by entropy alone. Presorting is its faster mode here."""
    import ydf

    ydf.verbose(0)
    table = work.frame.assign(y=work.y, **({} if work.weights is None else {"w": work.weights}))
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    learner = ydf.CartLearner(
        label="y",
        task=ydf.Task.REGRESSION if work.regression else ydf.Task.CLASSIFICATION,
        weights=None if work.weights is None else "w",
        max_depth=work.depth + 1 if work.depth else -1,
        min_examples=1,
        validation_ratio=0.0,
        sorting_strategy="PRESORT",
        num_threads=work.threads,
    )
    seconds, model = timed(lambda: learner.train(table))
    predictions = model.predict(table) if work.regression else model.predict_class(table).astype(int)
    return Fit(seconds, (model.num_nodes() + 1) // 2, work.score(predictions))


def xgboost(work):
    """Squared error on labels of 0 and 1 is Gini. Its exact method takes no categories, so they go in as codes."""
    import xgboost

    X = work.X
    if isinstance(X, pd.DataFrame):
        X = X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})
    options = {"tree_method": "exact", "max_depth": work.depth or 200, "eta": 1, "lambda": 0, "min_child_weight": 0}
    options |= {"nthread": work.threads}
    seconds, model = timed(
        lambda: xgboost.train(options, xgboost.DMatrix(X, work.y, weight=work.weights, nthread=work.threads), 1)
    )
    return _boosted(work, seconds, model.get_dump()[0].count("leaf="), model.inplace_predict(X))


def lightgbm(work):
    """LightGBM is not exact, since it seeks thresholds only between 255 bins."""
    import lightgbm

    options = {"objective": "l2", "num_leaves": work.leaves, "max_depth": work.depth or -1}
    options |= {"learning_rate": 1, "min_data_in_leaf": 1, "num_threads": work.threads, "verbose": -1}
    seconds, model = timed(lambda: lightgbm.train(options, lightgbm.Dataset(work.X, work.y, weight=work.weights), 1))
    leaves = int(re.search(r"num_leaves=(\d+)", model.model_to_string())[1])
    return _boosted(work, seconds, leaves, model.predict(work.X))


def _boosted(work, seconds, leaves, predictions):
    return Fit(seconds, leaves, work.score(predictions if work.regression else predictions > 0.5))


def _outside(work, command, absent, script=""):
    """Run a program on the table as a file. The program times its own fit, without the reading."""
    if not shutil.which(command[0]):
        raise Absent(absent)
    with tempfile.TemporaryDirectory() as folder:
        labels = work.y if work.regression else np.char.add("c", work.y.astype(str))
        work.frame.assign(y=labels).to_csv(Path(folder, "table.csv"), index=False)
        np.savetxt(Path(folder, "weights.txt"), np.ones(len(work.y)) if work.weights is None else work.weights)
        Path(folder, "script.R").write_text(script)
        try:
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=_LONGEST)
        except subprocess.TimeoutExpired:
            raise Absent(f"it had not finished after {_LONGEST} s") from None
    if "there is no package called" in run.stderr:
        raise Absent(absent)
    run.check_returncode()
    return run.stdout


def _in_r(work, rscript, package, fit, leaves, seconds="seconds"):
    script = f"""
        library({package})
        table <- read.csv("table.csv", stringsAsFactors = TRUE)
        w <- scan("weights.txt", quiet = TRUE)
        seconds <- system.time({{ {fit} }})[["elapsed"]]
        score <- if (is.factor(table$y)) mean(predict(model, table, type = "class") == table$y) else
            1 - var(predict(model, table) - table$y) / var(table$y)
        cat({seconds}, {leaves}, score)
    """
    took, n_leaves, score = _outside(work, [rscript, "script.R"], f"R's package {package} is needed", script).split()
    return Fit(float(took), int(float(n_leaves)), float(score))


def rpart(work):
    """Without its surrogates and competitors, which only slow it. It stops at depth 30."""
    fit = f"""model <- rpart(y ~ ., table, w, {"parms = list(split = 'information')," if work.entropy else ""} cp = 0,
        minsplit = 2, minbucket = 1, maxcompete = 0, maxsurrogate = 0, maxdepth = {work.depth or 30},
        xval = {10 if work.pruned else 0})"""
    if work.pruned:
        fit += '; model <- prune(model, model$cptable[which.min(model$cptable[, "xerror"]), "CP"])'
    return _in_r(work, "Rscript", "rpart", fit, 'sum(model$frame$var == "<leaf>")')


def c50(work, rscript):
    """The time is the one that C5.0 prints, which leaves out R's slow hand-over of the table."""
    own_time = 'sub(".*Time: ([0-9.]+) secs.*", "\\\\1", model$output)'
    fit = f"model <- C5.0(table[-ncol(table)], table$y, trials = {work.trials}, rules = {str(work.rules).upper()})"
    return _in_r(work, rscript, "C50", fit, "sum(model$size)", own_time)


def j48(work):
    if not WEKA.exists():
        raise Absent(f"Weka is needed at {WEKA}")
    command = ["java", "-Xmx8g", "-cp", str(WEKA), "weka.classifiers.trees.J48", "-t", "table.csv", "-no-cv"]
    out = _outside(work, command, "Java is needed")
    patterns = (r"build model: (\S+)", r"Number of Leaves\s*:\s*(\d+)", r"Correctly Classified Instances\s+\d+\s+(\S+)")
    seconds, leaves, percent = (float(re.search(pattern, out)[1]) for pattern in patterns)
    return Fit(seconds, int(leaves), percent / 100)
