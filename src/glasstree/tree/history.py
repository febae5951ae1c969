"""What a model remembers of how it was fitted. No prediction depends on it."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from glasstree.arrays import Array
from glasstree.language import tr_noop
from glasstree.tree.conditions import WrittenCondition
from glasstree.tree.tasks.score import Score
from glasstree.tree.tree import Tree

MANUAL = "manual"  # as a pruning method: the user changed the tree
HOLDING_OUT = ("pre", "reduced_error")  # the pruning methods that grow the tree on only some of the rows
# In a log of edits, these entries hold the whole tree: a draft was opened on it, `prune` cut it, or it was refreshed.
CHECKPOINTS = ("start", "cut", "refresh")
MAX_CLASSES_IN_CONFUSION = 100  # since the matrix of a stored estimate grows with their square
MAX_WARNINGS = 1_000  # that a model keeps
MAX_WARNING_LENGTH = 10_000
# The names of the built-in teachers, as a model holds them. Any other teacher has the name of its class.
FOREST_TEACHER = tr_noop("a forest")
EVENT_TEACHER = tr_noop("boosting and logistic regression")


@dataclass(frozen=True, eq=False)
class Path:
    """The nested subtrees of cost-complexity pruning, from the largest to the root alone."""

    cost: str
    alpha: Array
    n_leaves: Array
    train_cost: Array
    cv_cost: Array  # NaN where no rows were held out
    cv_se: Array
    chosen: int | None = None
    merged: bool = False  # `n_leaves` and `train_cost` are those after merge_leaves; not in a model file


@dataclass(frozen=True, eq=False)
class PruningHistory:
    """How a single tree was pruned. A model file holds only the first three fields."""

    method: str | None = None
    grown_leaves: int = 0
    path: Path | None = None
    grown: Tree | None = None  # the tree before pruning
    # By node of the grown tree: "judged", "cut", and the figures that the method compared.
    # A method that may judge a node twice keeps a log instead, with a "node" and an "outcome" for each decision.
    verdicts: dict[str, Array] = field(default_factory=dict)
    growing_cases: Array | None = None  # by row of the dataset, its cases that grew the tree, if some were held out
    held_weight: float = 0.0  # of the rows that judged the nodes one by one


class Pruned(NamedTuple):
    """What a pruning method returns."""

    tree: Tree
    history: PruningHistory


@dataclass(frozen=True)
class Teaching:
    """Where the values of a distilled tree came from."""

    teacher: str
    n_rows: int  # of synthetic samples
    agreement: float | None  # None once the tree has been edited


@dataclass(frozen=True, eq=False)
class Bagging:
    """What it takes to draw a forest's bootstrap samples again, and how it did on the rows outside them."""

    seed: int
    n_rows: int
    score: float | None = None
    values: Array | None = None  # by row; not in a model file


@dataclass(frozen=True)
class Conversion:
    """Where a model that glasstree did not fit came from."""

    source: str  # the name of its class in scikit-learn
    # The rows that its nodes were then counted on. With None they have the figures that scikit-learn kept.
    counted_on: Literal["training", "other"] | None = None
    keeps_predictions: bool = False  # whether its predictions may differ from those that its counts would give


class Graft(NamedTuple):
    """A subtree and its place, in the form that `Draft.graft` takes."""

    path: tuple[int, ...]
    nodes: list[dict[str, Any]]


@dataclass(frozen=True)
class Edit:
    """One entry in the log of edits. It holds only what JSON can, and no words of any language."""

    action: str  # the name of the draft's method that made it, or one of CHECKPOINTS
    path: tuple[int, ...] = ()  # the branches that led from the root to the node, at that time
    conditions: tuple[WrittenCondition, ...] = ()  # those of the same branches
    arguments: dict[str, Any] = field(default_factory=dict)
    branches: tuple[WrittenCondition, ...] = ()  # the conditions of the branches that it gave the node
    grafts: tuple[Graft, ...] = ()  # the result of an edit that depends on the rows, so that it can be repeated
    rows_moved: int = 0  # by rounding


@dataclass(frozen=True)
class Editing:
    """How a tree was changed by hand, and its scores. A score is None without its rows, and for several targets."""

    edits: tuple[Edit, ...]
    training: Score | None = None
    validation: Score | None = None
    has_counts: bool = False  # whether the training rows had counts, which a script must be given again

    @property
    def is_only_rounding(self) -> bool:
        """Whether a fitted tree was rounded, and nothing was chosen by hand."""
        return {edit.action for edit in self.edits} == {"start", "round_thresholds"}


@dataclass(frozen=True)
class Rounding:
    """The arguments of `round_thresholds`, as the last step of a fit. Without any, no training row moves."""

    max_loss: float | None = None
    steps: dict[str, float] | None = None

    @property
    def moves_rows(self) -> bool:
        return self.max_loss is not None or self.steps is not None


@dataclass(frozen=True)
class EventFigures:
    """What is said of the probabilities of an event on some rows, beyond what their `Score` holds."""

    event: int  # the code of its class, or the 1 of a numeric target
    constant_brier: float  # the Brier score of the best constant probability
    has_events: bool
    has_others: bool
    is_weighted: bool  # whether a share of the weight may differ from the same share of the cases
    best_cut: tuple[float, float] | None  # the shares of the rows and of the events above it; None if no cut helps


@dataclass(frozen=True, eq=False)
class StoredEstimate:
    """What cross-validating a fit found. It holds figures and no sentences, so that it can be told in any language."""

    score: Score
    validation: str  # how the rows were divided into folds, as in `Estimate`
    n_tested: int  # of the training cases
    n_rows: int  # the training cases
    is_nested: bool = False  # whether the pruning held out rows of its own inside each fold
    is_weighted: bool = False  # by sample weights
    has_class_weights: bool = False
    event_figures: EventFigures | None = None
    confusion: Array | None = None  # [actual, predicted] by weight; None for amounts, and for very many classes


@dataclass(frozen=True, eq=False)
class History:
    pruning: PruningHistory = field(default_factory=PruningHistory)  # of a single tree
    teaching: Teaching | None = None  # of a distilled tree
    bagging: Bagging | None = None  # of a forest
    boosted: bool = False  # of trees; boosted rule sets become one larger rule set
    editing: Editing | None = None  # of a single tree that was edited or refreshed
    warnings: tuple[str, ...] = ()  # those that the fit gave, in the language of that time
    tree_warnings: tuple[str, ...] = ()  # those of them that are about its outcome, and not its table or parameters
    estimate: StoredEstimate | None = None  # of the score on unseen rows; any change of the trees drops it
    conversion: Conversion | None = None
    rounding: Rounding | None = None  # if nothing else followed the fit, so that folds can repeat it. It is not saved

    @property
    def keeps_predictions(self) -> bool:
        return self.conversion is not None and self.conversion.keeps_predictions

    @property
    def has_given_predictions(self) -> bool:
        """Whether the nodes' predictions come from a teacher or from scikit-learn, and not from the counted rows."""
        return self.teaching is not None or self.keeps_predictions

    def of_another_tree(self, pruning: PruningHistory, teaching: Teaching | None = None) -> "History":
        """What stays true of a tree that is cut from this model, or taken out of it."""
        return History(pruning, teaching, warnings=self.table_warnings, conversion=self.conversion)

    @property
    def table_warnings(self) -> tuple[str, ...]:
        """The warnings that stay true of another tree from the same fit."""
        return tuple(text for text in self.warnings if text not in self.tree_warnings)
