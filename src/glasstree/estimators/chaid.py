"""The estimators for CHAID."""

from dataclasses import dataclass, replace
from typing import Any

from glasstree.checks import amount, switch, whole_number
from glasstree.data.dataset import Dataset
from glasstree.errors import DataWarning, InputError, listed, warn
from glasstree.estimators.base.docstrings import complete_docstring
from glasstree.estimators.base.intervals import SingleTreeRegressor
from glasstree.estimators.base.selecting import SelectingTree
from glasstree.estimators.base.tasks import Classifier
from glasstree.grow.params import CHAIDParams, GrowthParams
from glasstree.grow.selection.intervals import learn_breaks
from glasstree.language import tr, tr_noop

MAX_INTERVALS = 64  # as in SPSS
_MOST_SAFE_CATEGORIES = 15  # with more, exhaustive CHAID splits pure noise in over 5% of tables


@dataclass(eq=False, repr=False, kw_only=True)
class _CHAID(SelectingTree):
    """What the classifier and the regressor share.

    Parameters
    ----------
    alpha_merge : float
        The two most alike groups of categories are merged while the p-value of their difference is above this.
    exhaustive : bool
        Whether to merge until two groups are left, and then keep the most significant stage. `alpha_merge` is then not
        used. Its adjustment is too small for a column of more than 15 unordered categories, which gives a warning.
    n_intervals : int
        The most intervals, from 2 to 64, into which a numeric column is put. They hold about equal numbers of the
        table's rows, and every node uses the same ones.
    max_leaf_nodes : int or None
        The most leaves. A column's groups are merged until they are no more than this. The most significant splits are
        made first, and one whose branches no longer fit is passed over. None sets no limit.
    min_samples_leaf : int or float
        The fewest rows in each branch of a split. A float below 1 is a share of all rows. A group that is too small is
        merged with the one most like it.
    missing : {"auto", "learned"}
        Missing values are a category. In a column that has an order, they may join any group or stay apart.
    max_surrogates : int
        It is not used.
    threshold : {"auto", "observed"}
        A threshold is always the highest training value of an interval.
    """

    alpha_merge: float = 0.05
    exhaustive: bool = False
    n_intervals: int = 10

    _title = tr_noop("CHAID")
    _auto_missing = "learned"

    def _preset(self) -> dict[str, Any]:
        if self.missing not in ("auto", "learned"):
            raise InputError(tr('CHAID treats missing values as a category. Use missing="learned".'))
        if self.threshold == "midpoint":
            raise InputError(tr("CHAID cuts at the tops of its intervals. Leave out threshold."))
        n_intervals = whole_number("n_intervals", self.n_intervals, 2)
        if n_intervals > MAX_INTERVALS:
            message = tr("n_intervals must be at most {limit}, not {value}.", limit=MAX_INTERVALS, value=n_intervals)
            raise InputError(message)
        selection = CHAIDParams(
            alpha=amount("alpha", self.alpha, most=1),
            alpha_merge=amount("alpha_merge", self.alpha_merge, most=1),
            exhaustive=switch("exhaustive", self.exhaustive),
            n_intervals=n_intervals,
        )
        return {"selection": selection, "threshold": "observed"}

    def _with_high_cardinality(
        self, params: GrowthParams, n_categories: list[int], n_cases: int, warning: bool
    ) -> GrowthParams:
        names = [
            name for name, count in zip(params.schema.names, n_categories, strict=True) if count > _MOST_SAFE_CATEGORIES
        ]
        if warning and self.exhaustive and names:
            message = tr(
                "Exhaustive CHAID adjusts too little for a column of more than {limit} unordered categories, so chance "
                "alone can make it significant: {names}. Leave out exhaustive, or join some categories.",
                limit=_MOST_SAFE_CATEGORIES,
                names=listed(names),
            )
            warn(message, DataWarning)
        return params

    def _adapted_to_table(self, params: GrowthParams, dataset: Dataset, is_new_fit: bool) -> GrowthParams:
        params = super()._adapted_to_table(params, dataset, is_new_fit)
        selection = params.selection
        assert isinstance(selection, CHAIDParams)
        breaks = learn_breaks(params.schema, dataset, selection.n_intervals)
        return replace(params, selection=replace(selection, breaks=breaks))


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class CHAIDClassifier(Classifier, _CHAID):
    """CHAID for classes, with the rules and the defaults of SPSS.

    In each node, the categories of every column are merged until those that are left differ significantly by Pearson's
    χ². The column with the smallest p-value after Bonferroni's adjustment then gives each of its groups a branch.
    With `sample_weight`, the tests count Kish's effective base, so scaling the weights changes no p-value. Each split's
    test is its node's `significance`.

    See Also
    --------
    CHAIDRegressor : The same algorithm for a numeric target.
    CTreeClassifier : Permutation tests, and splits in two.

    References
    ----------
    G. V. Kass, "An Exploratory Technique for Investigating Large Quantities of Categorical Data", Applied Statistics
    29(2), 119-127, 1980.

    D. Biggs, B. de Ville and E. Suen, "A Method of Choosing Multiway Partitions for Classification and Decision Trees",
    Journal of Applied Statistics 18(1), 49-62, 1991.

    Examples
    --------
    >>> from glasstree import CHAIDClassifier
    >>> X = [{"region": region} for region in ("east", "north", "south", "west") for _ in range(2)]
    >>> counts = [10, 90, 12, 88, 40, 60, 75, 25]
    >>> model = CHAIDClassifier().fit(X, ["buys", "passes"] * 4, counts=counts)
    >>> [leaf.condition for leaf in model.root_.children]
    ['region in {east, north}', 'region = south', 'region = west']
    """

    criterion: str = "gini"
    max_depth: int | None = 3
    min_samples_split: float = 100
    min_samples_leaf: float = 50

    _criteria = ("gini", "entropy")


@complete_docstring
@dataclass(eq=False, repr=False, kw_only=True)
class CHAIDRegressor(SingleTreeRegressor, _CHAID):
    """CHAID for a number, with the rules and the defaults of SPSS.

    It grows as `CHAIDClassifier` does, with the F test of an analysis of variance in the place of χ².

    See Also
    --------
    CHAIDClassifier : The same algorithm for classes.

    References
    ----------
    G. V. Kass, "An Exploratory Technique for Investigating Large Quantities of Categorical Data", Applied Statistics
    29(2), 119-127, 1980.

    Examples
    --------
    >>> from glasstree import CHAIDRegressor
    >>> X = [{"age": age} for age in range(20, 80) for _ in range(5)]
    >>> spending = [30 if 32 <= row["age"] < 56 else 10 for row in X]
    >>> [leaf.condition for leaf in CHAIDRegressor().fit(X, spending).root_.children]
    ['age ≤ 31', 'age > 31 and ≤ 55', 'age > 55']
    """

    criterion: str = "squared_error"
    max_depth: int | None = 3
    min_samples_split: float = 100
    min_samples_leaf: float = 50

    _criteria = ("squared_error", "poisson")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # scikit-learn's checks have 200 rows, and a leaf needs 50
        return tags
