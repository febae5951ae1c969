"""Ranking rows by the chance of one class, the event, against all the others."""

from dataclasses import dataclass, field

from glasstree.tree.tasks.classification import Classification


@dataclass(frozen=True, eq=False)
class Ranking(Classification):
    """A node keeps its weight by class and decides by costs, as in classification. Its risk is that of the event."""

    event_code: int = field(kw_only=True)

    @property
    def event(self) -> int:
        return self.event_code
