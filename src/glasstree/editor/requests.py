"""What the page may ask. Decoding checks the shape of a request, and the draft checks its sense."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from glasstree.editor.split_choice import SplitChoice
from glasstree.errors import InputError
from glasstree.language import tr

Item = TypeVar("Item")
Index = Annotated[int, Meta(ge=0, lt=2**31)]
Count = Annotated[int, Meta(ge=1, lt=2**31)]
# Only what is in view is drawn: these nodes and those above them, with their children. None is the top of the tree.
Unfolded = list[Index] | Literal["all"] | None


class _Edit(Struct, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    """Its action is the name of its class in small letters. A `node` is one of the draft's ids."""


class Split(_Edit):
    node: Index
    choice: SplitChoice | None = None  # None takes the best split


class Merge(_Edit):
    nodes: list[Index]


class Grow(_Edit):
    node: Index
    max_depth: Count | None = None
    without: list[Index] = []  # the positions of columns


class Prune(_Edit):
    node: Index


class Round(_Edit):
    max_loss: float | None = None
    steps: dict[Index, float] = {}  # by the position of a column


class Lock(_Edit):
    node: Index


class Unlock(_Edit):
    node: Index


class Name(_Edit):
    node: Index
    text: str


class Note(_Edit):
    node: Index
    text: str


class Decide(_Edit):
    """With none of the three, it removes the decision."""

    node: Index
    class_code: Index | None = None
    amount: float | None = None
    text: str | None = None


class Undo(_Edit):
    pass


class Redo(_Edit):
    pass


class Return(_Edit):
    """Undo or redo until the log has so many entries."""

    n_edits: Index


AnyEdit = Split | Merge | Grow | Prune | Round | Lock | Unlock | Name | Note | Decide | Undo | Redo | Return


class _Request(Struct, tag_field="op", tag=str.lower, forbid_unknown_fields=True):
    """Its op is the name of its class in small letters."""


class Status(_Request):
    """Which revision is the latest, and how far any long work has come."""


class Cancel(_Request):
    pass


class State(_Request):
    """All that the page shows of the whole draft."""

    unfolded: Unfolded = None


class OfRevision(_Request):
    """It is refused if the draft has changed since the page saw it, so that one tab cannot undo another's work."""

    revision: int


class Save(OfRevision):
    pass


class Edit(OfRevision):
    edit: AnyEdit
    unfolded: Unfolded = None


class Tree(OfRevision):
    unfolded: Unfolded


class Node(OfRevision):
    node: Index


class Column(OfRevision):
    node: Index
    column: Index | None  # None is the sum of the node's own linear test


class Preview(OfRevision):
    node: Index
    choice: SplitChoice


class Rows(OfRevision):
    node: Index
    validation: bool = False


class Case(OfRevision):
    pass


class Download(OfRevision):
    form: Literal["sql", "pmml", "workbook", "svg", "png", "script", "report"]
    dialect: str = "sqlite"
    table: str = "data"
    class_code: Index | None = None  # of the class that a workbook ranks by, where the tree has no event


AnyOfRevision = Save | Edit | Tree | Node | Column | Preview | Rows | Case | Download
AnyRequest = Status | Cancel | State | AnyOfRevision


def item_at(items: Sequence[Item], position: int) -> Item:
    """The page names columns and classes by their positions, since JavaScript would change some of their values."""
    if position >= len(items):
        raise InputError(tr("The page named a column or a class that the tree does not have. Reload it."))
    return items[position]
