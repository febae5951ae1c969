"""The twoing rule (Breiman, Friedman, Olshen and Stone, 1984)."""

from glasstree.criteria.gini import Gini
from glasstree.language import tr, tr_noop


class Twoing(Gini):
    """Nodes are described by Gini. A split's score is no sum over its branches, so `two_way_gain` computes it."""

    name = "twoing"
    score_heading = tr_noop("twoing × 2")

    @property
    def aim(self) -> str:
        return tr("largest twoing value")

    @property
    def impurity_name(self) -> str:
        return Gini.name
