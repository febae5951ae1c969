"""One small table, and every kind of model that can be fitted to it.

All the table's names and labels are Chinese, so that any English in an output comes from glasstree.
"""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import glasstree as gt

FEATURES = ["收入", "年龄", "地区"]
EVENT = "坏"
TARGETS = {
    "classes": "结果",
    "grades": "等级",
    "diagonal": "审批",
    "amount": "金额",
    "count": "次数",
    "survival": ["天数", "复发"],
    "two targets": ["结果", "等级"],
}
ROLES = {"sample_weight": "权重", "groups": "门店", "time_order": "月份", "counts": "人数", "exposure": "年数"}
FLAGS = {
    "sample_weight": "--weight",
    "groups": "--group",
    "time_order": "--time-order",
    "counts": "--count",
    "exposure": "--exposure",
}


def make_table(n_rows=90):
    random = np.random.default_rng(0)
    income, age = random.normal(50, 10, n_rows).round(1), random.integers(20, 70, n_rows)
    region = random.choice(["东", "南", "西"], n_rows)
    risk = 2.0 * (income < 50) + 1.5 * (region == "东") + random.normal(0, 0.4, n_rows)
    days, last_days = random.exponential(900 * np.exp(-risk)), random.exponential(1500, n_rows)
    columns = {
        "收入": np.where(np.arange(n_rows) % 30 == 7, np.nan, income),
        "年龄": age,
        "地区": region,
        "结果": np.where(risk > 1.8, EVENT, "好"),
        "等级": np.array(["低", "中", "高"])[np.digitize(risk, [0.8, 2.5])],
        "审批": np.where(income > age, "通过", "拒绝"),
        "金额": (10 * risk + age / 2).round(1),
        "次数": random.poisson(np.exp(risk / 1.5)),
        "天数": np.ceil(np.minimum(days, last_days)),
        "复发": (days <= last_days).astype(int),
        "权重": random.choice([0.5, 1, 2.5], n_rows),
        "门店": random.integers(0, 15, n_rows),
        "月份": random.integers(1, 25, n_rows),
        "人数": random.integers(1, 4, n_rows),
        "年数": random.choice([0.5, 1, 1.5], n_rows),
    }
    return pd.DataFrame(columns)


TABLE = make_table()
X = TABLE[FEATURES]


class Learner(NamedTuple):
    estimator: object
    target: str
    flags: str | None  # of `glasstree fit`, if it can make this model
    roles: tuple = ()

    @property
    def y(self):
        return TABLE[TARGETS[self.target]]

    @property
    def role_values(self):
        return {role: TABLE[ROLES[role]] for role in self.roles}


def from_pipeline(learner):
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), ["地区"]), remainder="passthrough")
    return make_pipeline(encoder, learner)


FEW_TREES = {"n_estimators": 8, "max_depth": 3}
TAUGHT = {"n_samples": 100, "max_leaf_nodes": 4, "pruning": None}
FOREST = "--algorithm forest --set n_estimators=8 --max-depth 3"
DISTILLED = "--algorithm distilled --set n_samples=100 --max-leaves 4 --pruning none"
COSTS = {(EVENT, "好"): 3}

LEARNERS = {
    "id3": Learner(gt.ID3Classifier(max_depth=2), "grades", "--algorithm id3 --max-depth 2"),
    "c45": Learner(gt.C45Classifier(), "classes", "--algorithm c45"),
    "c50": Learner(gt.C50Classifier(), "classes", "--algorithm c50"),
    "rules": Learner(gt.C50Classifier(rules=True), "classes", "--algorithm c50 --set rules=True"),
    "boosting": Learner(gt.C50Classifier(trials=3), "grades", "--algorithm c50 --set trials=3"),
    "boosted-rules": Learner(
        gt.C50Classifier(trials=3, rules=True), "grades", "--algorithm c50 --set trials=3 --set rules=True"
    ),
    "cart": Learner(gt.CARTClassifier(), "classes", ""),
    "event": Learner(gt.CARTClassifier(event="高"), "grades", "--event 高"),
    "costs": Learner(gt.CARTClassifier(costs=COSTS), "classes", "--cost 坏:好=3"),
    "two-targets": Learner(gt.CARTClassifier(max_depth=2), "two targets", None),
    "cart-amount": Learner(gt.CARTRegressor(max_depth=2), "amount", "--max-depth 2"),
    "interval": Learner(gt.CARTRegressor(max_depth=2, interval=0.8), "amount", "--max-depth 2 --interval 0.8"),
    "poisson": Learner(gt.CARTRegressor(criterion="poisson"), "count", "--set criterion=poisson"),
    "rate": Learner(gt.CARTRegressor(), "count", "", ("exposure",)),
    "ctree": Learner(gt.CTreeClassifier(), "classes", "--algorithm ctree"),
    "ctree-amount": Learner(gt.CTreeRegressor(), "amount", "--algorithm ctree"),
    "chaid": Learner(gt.CHAIDClassifier(), "classes", "--algorithm chaid"),
    "exhaustive": Learner(gt.CHAIDClassifier(exhaustive=True), "grades", "--algorithm chaid --set exhaustive=True"),
    "chaid-amount": Learner(gt.CHAIDRegressor(), "amount", "--algorithm chaid"),
    "oblique": Learner(gt.ObliqueClassifier(max_depth=2), "diagonal", "--algorithm oblique --max-depth 2"),
    "oblique-amount": Learner(gt.ObliqueRegressor(max_depth=2), "amount", "--algorithm oblique --max-depth 2"),
    "logistic": Learner(
        gt.ModelTreeClassifier(max_depth=1, pruning=None),
        "classes",
        "--algorithm model-tree --max-depth 1 --pruning none",
    ),
    "linear": Learner(
        gt.ModelTreeRegressor(max_depth=1, pruning=None),
        "amount",
        "--algorithm model-tree --max-depth 1 --pruning none",
    ),
    "distilled": Learner(gt.DistilledClassifier(**TAUGHT), "classes", DISTILLED),
    "distilled-amount": Learner(gt.DistilledRegressor(**TAUGHT), "amount", DISTILLED),
    "forest": Learner(gt.ForestClassifier(**FEW_TREES), "classes", FOREST),
    "forest-event": Learner(gt.ForestClassifier(**FEW_TREES, event=EVENT), "classes", f"{FOREST} --event 坏"),
    "forest-amount": Learner(gt.ForestRegressor(**FEW_TREES), "amount", FOREST),
    "logrank": Learner(gt.SurvivalTree(), "survival", ""),
    "deviance": Learner(gt.SurvivalTree(criterion="deviance"), "survival", "--algorithm cart"),
    "taught-survival": Learner(
        gt.SurvivalTree(teacher="forest", max_leaf_nodes=3, pruning=None),
        "survival",
        "--algorithm distilled --max-leaves 3 --pruning none",
    ),
    "edited": Learner(gt.CARTClassifier(), "classes", None),
    "sklearn-tree": Learner(from_pipeline(DecisionTreeRegressor(max_depth=2, random_state=0)), "amount", None),
    "sklearn-forest": Learner(from_pipeline(RandomForestClassifier(**FEW_TREES, random_state=0)), "classes", None),
}


@cache
def fitted(name):
    """The model is shared among tests, which must not change it."""
    learner = LEARNERS[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gt.GlasstreeWarning)
        if name == "edited":
            return edited(clone(learner.estimator).edit(X, learner.y))
        model = clone(learner.estimator).fit(X, learner.y, **learner.role_values)
        return model if isinstance(model, gt.TreeEstimator) else gt.from_sklearn(model, X, learner.y)


def edited(draft):
    low, middle, _ = draft.split(0, "收入", at=[45, 55], missing=0)
    draft.split(middle, "地区", groups=[["东"], ["南", "西"]])
    draft.name(low, "低收入")
    draft.decide(low, "复核")
    return draft.model
