"""The model file: its fields and their bounds. `docs/reference/model-file.md` describes what they mean.

Format 2 is format 1 with more optional fields. To add one, give it a default, and a line in `fields_of_format_2`.

The published JSON Schema is made from these classes, and would include any docstring that a part of the file had.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct, json

from glasstree.criteria.table import CRITERIA
from glasstree.language import tr
from glasstree.tree.formulas import MAX_FORMULA_TERMS
from glasstree.tree.history import MAX_CLASSES_IN_CONFUSION, MAX_WARNING_LENGTH, MAX_WARNINGS
from glasstree.tree.tasks.survival import MAX_TIMES

FORMAT = "glasstree"
VERSION = 2  # the latest format that this release reads and writes
MAX_INDEX = 2**31 - 1
MAX_TERMS = 100
MAX_SUM = 1e300  # of a formula or an interval's offset, so that the two can be added

Index = Annotated[int, Meta(ge=0, lt=MAX_INDEX + 1)]
Amount = Annotated[float, Meta(ge=0, le=1e308)]
Share = Annotated[float, Meta(ge=0, le=1)]
RowCount = Annotated[float, Meta(ge=0, le=1e100)]
CaseCount = Annotated[int, Meta(ge=0, lt=2**62)]
ConfusionRow = Annotated[list[Annotated[float, Meta(ge=0, le=1e200)]], Meta(max_length=MAX_CLASSES_IN_CONFUSION)]
Level = bool | int | float | str
# A script is written from the log of edits, so a file cannot name any other method or parameter.
Action = Literal[
    "start", "split", "merge", "grow", "graft", "prune", "lock", "unlock", "round_thresholds", "name", "decide", "note",
    "cut", "refresh",
]  # fmt: skip
Argument = Literal[
    "column", "at", "groups", "missing", "keep", "branches", "max_depth", "without", "max_loss", "steps", "text",
    "decision",
]  # fmt: skip
if TYPE_CHECKING:  # a type checker cannot follow a Literal that is made from a table
    CriterionName = str
else:
    CriterionName = Literal[*CRITERIA]

# This list never grows. A model with any newer criterion is saved as format 2.
_CRITERIA_OF_FORMAT_1 = (
    "gini",
    "entropy",
    "gain_ratio",
    "error",
    "twoing",
    "squared_error",
    "absolute_error",
    "poisson",
)
# The estimators' parameters that format 1 lacks, with their defaults. A file has one only if it is not the default.
PARAMETERS_OF_FORMAT_2 = {"high_cardinality": "auto", "event": None, "textbook": None, "interval": None}
ESTIMATORS_OF_FORMAT_2 = (
    "ModelTreeClassifier",
    "ModelTreeRegressor",
    "CTreeClassifier",
    "CTreeRegressor",
    "CHAIDClassifier",
    "CHAIDRegressor",
    "SurvivalTree",
)


class DamageError(Exception):
    """A file breaks the format. The message is a translated clause that says how, such as "a class is repeated"."""


class Part(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """The base of every part of the file. It refuses an unknown field, since ignoring one could change predictions.

    Parts never form a cycle, so the garbage collector is spared from going through a large forest's nodes.
    """


class Header(Struct):
    """The two fields that every format has. Any others are ignored."""

    format: str = ""
    version: int = 0


class Column(Part):
    name: str
    kind: Literal["number", "category", "ordered", "date", "datetime", "time", "duration"]
    levels: list[Level] = []
    has_gaps: bool = False  # whether the column had missing values in training
    utc: bool = False
    width: Literal[16, 32, 64] = 64
    missing_share: Share | None = None


class Conventions(Part):
    separator: str = ""
    na: tuple[str, ...] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    merge_spellings: bool = False
    value_labels: tuple[tuple[str, str, str], ...] = ()
    missing_ranges: tuple[tuple[str, float, float], ...] = ()


class Target(Part):
    name: str
    classes: list[Level] = []
    priority: list[Index] = []
    event: Index | None = None
    exposure: str | None = None


class ThresholdTest(Part, tag_field="type", tag="threshold"):
    column: Index
    threshold: float | Literal["inf", "-inf"]


class LevelTest(Part, tag_field="type", tag="levels"):
    column: Index
    levels: list[Index]
    branches: list[Index]
    other: Index | None = None


class Term(Part):
    column: Index
    coefficient: float
    importance: Share
    level: Index | None = None


class LinearTest(Part, tag_field="type", tag="linear"):
    terms: Annotated[list[Term], Meta(min_length=1, max_length=MAX_TERMS)]
    threshold: float | Literal["inf", "-inf"]


class IntervalTest(Part, tag_field="type", tag="intervals"):
    column: Index
    cuts: Annotated[list[float], Meta(min_length=1)]


class Surrogate(Part):
    test: ThresholdTest | LevelTest
    agreement: Share
    adjusted: Share
    below: Index = 0
    above: Index = 0


class Split(Part):
    test: ThresholdTest | LevelTest | LinearTest | IntervalTest
    children: Annotated[list[Index], Meta(min_length=2)]
    fallback: Index | Literal["shared"]
    surrogates: list[Surrogate] = []


class Node(Part):
    rows: Amount
    weight: Amount
    loss: Amount
    share: Share
    values: list[float]
    counts: list[Amount] = []
    split: Split | None = None


class Tree(Part):
    nodes: Annotated[list[Node], Meta(min_length=1)]
    row_counts: list[list[RowCount]] | None = None
    effective_rows: list[Amount] | None = None


class ValueTerm(Part, tag_field="type", tag="value"):
    column: Index
    coefficient: float
    low: float
    high: float
    fill: float
    importance: Amount


class HingeTerm(ValueTerm, tag="hinge"):
    knot: float


class MissingTerm(Part, tag_field="type", tag="missing"):
    column: Index
    coefficient: float
    importance: Amount


class LevelTerm(MissingTerm, tag="level"):
    level: Index


AnyTerm = ValueTerm | HingeTerm | LevelTerm | MissingTerm


class Formula(Part):
    node: Index
    link: Literal["identity", "log", "logit"]
    intercept: float
    terms: Annotated[list[AnyTerm], Meta(max_length=MAX_FORMULA_TERMS)]
    loss: Amount


class PredictionIntervals(Part):
    level: Annotated[float, Meta(gt=0, lt=1)]
    offsets: list[tuple[Annotated[float, Meta(ge=-MAX_SUM, le=0)], Annotated[float, Meta(ge=0, le=MAX_SUM)]]]


class Significance(Part):
    node: Index
    statistic: Amount
    df: Annotated[int, Meta(ge=1, lt=2**62)]
    p_value: Share
    error_df: Annotated[float, Meta(gt=0, le=1e100)] | None = None


class LifeTable(Part):
    node: Index
    times: list[RowCount]
    events: list[Amount]
    censored: list[Amount]
    n_events: RowCount


class Survival(Part):
    duration: str
    event: Level
    censored: Level | None
    times: Annotated[list[RowCount], Meta(max_length=MAX_TIMES)]
    life_tables: list[LifeTable]


class Path(Part):
    cost: Literal["error", "impurity", "gini", "entropy"]
    alpha: Annotated[list[Amount], Meta(min_length=1)]
    n_leaves: list[Index]
    train_cost: list[float]
    cv_cost: list[float | None]
    cv_se: list[float | None]
    chosen: Index | None


class Pruning(Part):
    method: str | None
    grown_leaves: Index
    path: Path | None = None


class Teaching(Part):
    teacher: str
    n_rows: Index
    agreement: float | None


class Bagging(Part):
    seed: Annotated[int, Meta(ge=0, lt=2**62)]
    n_rows: Index
    score: float | None = None


class Conversion(Part):
    source: str
    counted_on: Literal["training", "other"] | None = None
    keeps_predictions: bool = False


class Ensemble(Part):
    kind: Literal["forest", "boosting", "rules"]
    weights: list[Annotated[float, Meta(ge=1e-100, le=1e100)]]
    default: list[Share] | None = None
    bagging: Bagging | None = None


class Dependence(Part):
    groups: str | None = None
    time_order: str | None = None


class Weighting(Part):
    by_row: bool = False
    weight_column: str | None = None
    count_column: str | None = None
    class_factors: tuple[Amount, ...] | None = None


class Annotation(Part):
    node: Index
    name: str | None = None
    decision: Level | None = None
    note: str | None = None
    origin: Literal["grown", "searched", "given"] = "grown"
    locked: bool = False


class Graft(Part):
    path: tuple[Index, ...]
    nodes: list[dict[str, Any]]


class Condition(Part):
    column: str
    relation: Literal["≤", ">", "between", "in", "not in", "is missing", "is known"]
    values: tuple[str, ...] = ()


class Edit(Part):
    action: Action
    path: tuple[Index, ...] = ()
    conditions: tuple[Condition, ...] = ()
    arguments: dict[Argument, Any] = {}
    branches: tuple[Condition, ...] = ()
    grafts: tuple[Graft, ...] = ()
    rows_moved: Annotated[int, Meta(ge=0)] = 0


class Score(Part):
    measure: Literal[
        "accuracy", "cost", "rmse", "mean_absolute_error", "mean_deviance", "deviance_per_exposure", "concordance"
    ]
    score: float
    standard_error: Amount
    baseline: float
    baseline_answer: Level
    r2: float | None = None
    auc: float | None = None
    auc_standard_error: Amount | None = None
    ks: float | None = None
    brier: float | None = None


class Editing(Part):
    edits: list[Edit]
    training: Score | None = None
    validation: Score | None = None
    has_counts: bool = False


class FitWarning(Part):
    text: Annotated[str, Meta(max_length=MAX_WARNING_LENGTH)]
    about_tree: bool = False


class EventFigures(Part):
    event: Index
    constant_brier: Share
    has_events: bool
    has_others: bool
    is_weighted: bool = False
    best_cut: tuple[Share, Share] | None = None


class Estimate(Part):
    score: Score
    validation: Literal["random", "groups", "time_order", "groups_and_time_order", "given_folds"]
    n_tested: CaseCount
    n_rows: CaseCount
    is_nested: bool = False
    is_weighted: bool = False
    has_class_weights: bool = False
    event_figures: EventFigures | None = None
    confusion: Annotated[list[ConfusionRow], Meta(min_length=1, max_length=MAX_CLASSES_IN_CONFUSION)] | None = None


class Estimator(Part):
    name: str
    parameters: dict[str, Any]


class Document(Part):
    # What both kinds of file have. They differ in how they hold the trees.
    format: Literal["glasstree"]
    version: Literal[1, 2]
    estimator: Estimator
    columns: Annotated[list[Column], Meta(min_length=1)]
    named_columns: bool
    targets: Annotated[list[Target], Meta(min_length=1)]
    criterion: CriterionName
    missing: Literal["learned", "surrogate", "fractional"]
    costs: list[list[Amount]] | None
    trees: list[Any]
    formulas: list[Formula] = []
    prediction_intervals: PredictionIntervals | None = None
    significance: list[Significance] = []
    survival: Survival | None = None
    pruning: Pruning | None = None
    ensemble: Ensemble | None = None
    teaching: Teaching | None = None
    winnowed: list[Index] = []
    conventions: Conventions | None = None
    weighting: Weighting | None = None
    dependence: Dependence | None = None
    annotations: list[Annotation] = []
    editing: Editing | None = None
    warnings: Annotated[list[FitWarning], Meta(max_length=MAX_WARNINGS)] = []
    estimate: Estimate | None = None
    conversion: Conversion | None = None


class ModelFile(Document):
    trees: Annotated[list[Tree], Meta(min_length=1)]


class StoredBlock(Part):
    n_nodes: Annotated[list[Index], Meta(min_length=1)]  # by tree
    arrays: list[str]  # the names of those in its folder, so that none can be lost unnoticed


class CompactDocument(Document):
    version: Literal[2]
    trees: Annotated[list[StoredBlock], Meta(min_length=1)]


def fields_of_format_2(document: Document, trees: Sequence[Tree] = ()) -> list[str]:
    """The fields of format 2 that a document uses. If it uses none it is saved as format 1, which any release opens."""
    conventions = document.conventions or Conventions()
    is_used = {
        "row_counts": any(tree.row_counts is not None for tree in trees),
        "effective_rows": any(tree.effective_rows is not None for tree in trees),
        "weighting": document.weighting is not None,
        **{name: name in document.estimator.parameters for name in PARAMETERS_OF_FORMAT_2},
        tr("an event"): any(target.event is not None for target in document.targets),
        "exposure": any(target.exposure is not None for target in document.targets),
        "criterion": document.criterion not in _CRITERIA_OF_FORMAT_1,
        **{name: name == document.estimator.name for name in ESTIMATORS_OF_FORMAT_2},
        "formulas": bool(document.formulas),
        "significance": bool(document.significance),
        "survival": document.survival is not None,
        "prediction_intervals": document.prediction_intervals is not None,
        "dependence": document.dependence is not None,
        "annotations": bool(document.annotations),
        "editing": document.editing is not None,
        "warnings": bool(document.warnings),
        "estimate": document.estimate is not None,
        "conversion": document.conversion is not None,
        "cuts": any(isinstance(node.split.test, IntervalTest) for tree in trees for node in tree.nodes if node.split),
        "value_labels": bool(conventions.value_labels),
        "missing_ranges": bool(conventions.missing_ranges),
        "width": any(column.width != 64 for column in document.columns),
        "missing_share": any(column.missing_share is not None for column in document.columns),
    }
    return [name for name, used in is_used.items() if used]


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **json.schema(ModelFile)}


if __name__ == "__main__":
    print(json.format(json.encode(json_schema())).decode())
