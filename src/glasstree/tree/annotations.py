"""What a person has said about a node: its name, its decision and a note, and who chose its split."""

from dataclasses import dataclass, replace
from enum import StrEnum

from glasstree.data.schema import Level


class Origin(StrEnum):
    """Who chose a node's split."""

    GROWN = "grown"  # the algorithm, under its own rules
    SEARCHED = "searched"  # the user asked for a split here, and the algorithm found its cut or its groups
    GIVEN = "given"  # the user gave the cuts or the groups


@dataclass(frozen=True)
class Annotation:
    """Only a leaf has a name or a decision, and only an inner node has an origin."""

    name: str | None = None
    # A class or an amount, which the leaf then predicts, or else the text of an action, such as "refer".
    decision: Level | None = None
    note: str | None = None
    origin: Origin = Origin.GROWN
    locked: bool = False  # splitting, growing, rounding and pruning leave its subtree alone

    @property
    def is_by_hand(self) -> bool:
        return self.origin is not Origin.GROWN

    @property
    def has_name_or_decision(self) -> bool:
        return self.name is not None or self.decision is not None

    def for_leaf(self) -> "Annotation":
        return replace(self, origin=Origin.GROWN)

    def for_split(self, origin: Origin) -> "Annotation":
        return replace(self, name=None, decision=None, origin=origin)


NO_ANNOTATION = Annotation()
