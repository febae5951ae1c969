"""Which edits a script makes again, and of which it writes out the result.

Growing, the search for a best split and rounding within a loss give other results on other rows. A later edit must
never land on a node that it was not meant for. So where one relies on such a result, the script grafts that result.
"""

from collections.abc import Iterator, Sequence

from glasstree.tree.history import CHECKPOINTS, Edit

_FOR_ANY_NODE = ("grow", "prune", "lock", "unlock", "note", "round_thresholds")  # whether it is split or is a leaf


def find_written_out(edits: Sequence[Edit], is_seeded: bool) -> list[bool]:
    """For each edit, whether its result is grafted. That is found backward, from what the later edits rely on."""
    relied_on: set[tuple[int, ...]] = set()  # the nodes whose splits, or whose lack of one, a later edit needs
    rearranged: set[tuple[int, ...]] = set()  # the nodes whose subtrees a later edit moves
    first_naming = next((index for index, edit in enumerate(edits) if _names_a_leaf(edit)), len(edits))
    flags = []
    for index, edit in reversed(list(enumerate(edits))):
        ancestors = set(_ancestors(edit.path))
        is_needed = edit.path in relied_on or not rearranged.isdisjoint(ancestors) or not is_seeded
        # Another result would also change the rows of the subtrees that it keeps, or of a leaf that has a name already.
        is_needed |= "keep" in edit.arguments or (index > first_naming and edit.action != "split")
        is_searched = edit.action == "grow" or bool(edit.grafts)
        is_written_out = edit.action in (*CHECKPOINTS, "graft") or (is_searched and is_needed)
        flags.append(is_written_out)

        relied_on |= ancestors
        if edit.action not in _FOR_ANY_NODE:
            relied_on.add(edit.path)
        if edit.action in ("split", "merge", "graft"):
            rearranged.add(edit.path)
        for graft in edit.grafts if is_written_out else ():
            relied_on |= {*_ancestors(graft.path), graft.path}
    return flags[::-1]


def first_repeated(edits: Sequence[Edit], written_out: list[bool]) -> int:
    """The position of the last edit whose result is grafted as a whole tree, or 0. It makes the earlier ones moot."""
    for index in reversed(range(len(edits))):
        if written_out[index] and edits[index].action in (*CHECKPOINTS, "round_thresholds"):
            return index
    return 0


def _names_a_leaf(edit: Edit) -> bool:
    grafted = [node for graft in edit.grafts for node in graft.nodes]
    return edit.action in ("name", "decide") or any("name" in node or "decision" in node for node in grafted)


def _ancestors(path: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    return (path[:depth] for depth in range(len(path)))
