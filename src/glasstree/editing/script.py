"""A log of edits as a Python program that repeats them.

Growing, the search for a best split and rounding within a loss give other results on other rows. A later edit must
never land on a node that it was not meant for. So where one relies on such a result, the program grafts that result.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from glasstree.data.schema import Conventions
from glasstree.editing.columns import describe_columns
from glasstree.editing.descriptions import from_plain, with_depths
from glasstree.export.parameters import decode_parameter, encode_parameter
from glasstree.language import ENGLISH, using_language
from glasstree.pruning.method import Pruning
from glasstree.render.edits import edit_text
from glasstree.text import printable
from glasstree.tree.history import CHECKPOINTS, Edit, Graft
from glasstree.tree.model import Model

_INDENT = "    "
_MAX_INDENTED_DEPTH = 20
_FOR_ANY_NODE = ("grow", "prune", "lock", "unlock", "note", "round_thresholds")  # whether it is split or is a leaf
_POSITIONAL = ("column", "text", "decision")
_LINE_WIDTH = 120

_HEADER = '''"""Repeats the edits of a decision tree, on the same rows or on others."""

{imports}

# A category that is not listed here counts as a missing value.
COLUMNS = {{
{columns}}}


def edit(X, y, {required}**rows):
    """Return the draft. `rows` takes the further arguments of an estimator's `edit`, such as X_val and y_val."""
'''
_MAIN = """if len(sys.argv) != 3:
    sys.exit('Give two files: the table to read, and the model to write.')
targets = {targets}
try:
    table = gt.read_table({reading}).dropna(subset=targets)
    draft = edit({arguments})
    print(draft)
    draft.model.save(sys.argv[2])
except KeyError as error:
    sys.exit(f'The table lacks {{error}}.')
except (gt.InputError, OSError) as error:
    sys.exit(str(error))"""


class Recipe(NamedTuple):
    """The estimator that the program makes."""

    class_name: str
    parameters: dict[str, Any]  # those that are not the defaults


def script_of(model: Model, recipe: Recipe) -> str:
    edits = () if model.history.editing is None else model.history.editing.edits
    is_seeded = isinstance(recipe.parameters.get("random_state", 0), Integral)
    written_out = _written_out(edits, is_seeded)
    # Whatever came before an edit whose result is the whole tree need not be repeated.
    first = max(
        (index for index, edit in enumerate(edits) if written_out[index] and _is_of_whole_tree(edit)), default=0
    )
    repeated = edits[first:]

    parameters = {name: decode_parameter(encode_parameter(value)) for name, value in recipe.parameters.items()}
    lines = [f"estimator = gt.{recipe.class_name}({_keywords(parameters)})"]
    roles = _roles(model)
    passed_roles = "".join(f"{role}={role}, " for role in roles)
    lines.append(f"draft = estimator.edit(X, y, {passed_roles}columns=COLUMNS, **rows)")
    with using_language(ENGLISH):
        if first:
            lines += ["", "# These edits led to the tree that is grafted below."]
            lines += [f"# {printable(edit_text(edit))}" for edit in edits[:first]]
        for edit, is_written_out in zip(repeated, written_out[first:], strict=True):
            lines += ["", f"# {printable(edit_text(edit))}"]
            lines += _graft_lines(edit) if is_written_out else _call_lines(edit)
    lines.append("return draft")

    main = _main_lines(model, roles)
    imports = ["import sys"] if main else []
    if "try:" in lines:
        imports.append("import warnings")
    imports += ["", "import glasstree as gt"]
    if any(_is_splitter(getattr(value, "cv", None)) for value in parameters.values()):
        imports.append("from sklearn import model_selection")
    columns = [f"{name!r}: {_code(kind)}," for name, kind in describe_columns(model.schema).items()]
    required = "".join(f"{name}, " for name in ["*", *roles]) if roles else ""
    header = _HEADER.format(imports="\n".join(imports).strip(), columns=_indented(columns), required=required)
    footer = "\n\nif __name__ == '__main__':\n" + _indented(main) if main else ""
    return header + _indented(lines) + footer


def _indented(lines: list[str]) -> str:
    return "".join(f"{_INDENT}{line}\n" if line else "\n" for line in lines)


# The edits.


def _written_out(edits: Sequence[Edit], is_seeded: bool) -> list[bool]:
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


def _names_a_leaf(edit: Edit) -> bool:
    grafted = [node for graft in edit.grafts for node in graft.nodes]
    return edit.action in ("name", "decide") or any("name" in node or "decision" in node for node in grafted)


def _is_of_whole_tree(edit: Edit) -> bool:
    return edit.action in (*CHECKPOINTS, "round_thresholds")


def _ancestors(path: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    return (path[:depth] for depth in range(len(path)))


def _node(path: tuple[int, ...]) -> str:
    return _code(path) if path else "0"


def _call(edit: Edit) -> str:
    arguments = dict(edit.arguments)
    if edit.action == "merge":
        nodes = [_node((*edit.path, branch)) for branch in arguments.pop("branches", ())]
    else:
        nodes = [] if edit.action == "round_thresholds" else [_node(edit.path)]
    positional = [_code(arguments.pop(name)) for name in _POSITIONAL if name in arguments]
    keywords = [_keywords(arguments)] if arguments else []
    return f"draft.{edit.action}({', '.join([*nodes, *positional, *keywords])})"


def _call_lines(edit: Edit) -> list[str]:
    if edit.action != "split" or not edit.grafts:
        return [_call(edit)]
    # Other rows may leave the node no split at all, and no later edit needs one.
    return ["try:", _INDENT + _call(edit), "except gt.InputError as error:", _INDENT + "warnings.warn(str(error))"]


def _graft_lines(edit: Edit) -> list[str]:
    lines = []
    if edit.action not in (*CHECKPOINTS, "graft"):
        lines.append(f"# This is the result of {_call(edit)}, which another run might not give.")
    for graft in edit.grafts:
        lines += _lines_of_graft(graft)
    return lines


def _lines_of_graft(graft: Graft) -> list[str]:
    one_line = f"draft.graft({_node(graft.path)}, {_code(graft.nodes)})"
    if len(_INDENT + one_line) <= _LINE_WIDTH:
        return [one_line]
    lines = [f"draft.graft({_node(graft.path)}, ["]
    for node, (_, depth) in zip(graft.nodes, with_depths(from_plain(graft.nodes)), strict=True):
        lines.append(f"{_INDENT * (1 + min(depth, _MAX_INDENTED_DEPTH))}{_code(node)},")
    return [*lines, "])"]


# Running it on a file.


def _roles(model: Model) -> dict[str, str]:
    """What the rows had besides X and y, each with the name of its column, which may be empty."""
    weighting = model.weighting
    editing = model.history.editing
    has_counts = editing is not None and editing.has_counts
    names = {
        "sample_weight": (weighting.weight_column or "") if weighting.by_row else None,
        "counts": (weighting.count_column or "") if has_counts else None,
        "groups": model.dependence.groups,
        "time_order": model.dependence.time_order,
    }
    return {role: name for role, name in names.items() if name is not None}


def _main_lines(model: Model, roles: dict[str, str]) -> list[str]:
    """They are none unless the model knows the names of all the columns that it was counted on."""
    schema = model.schema
    if not schema.named or not all(roles.values()):
        return []
    defaults = vars(Conventions())
    conventions = vars(schema.conventions or Conventions())
    options = {name: value for name, value in conventions.items() if value != defaults[name] and name != "separator"}
    # Text such as "01" must stay text, and any other category must be read as the number or boolean that it is.
    labels = {column.name: column.levels for column in schema.columns}
    labels |= {target.name: target.classes for target in model.task.targets}
    texts = [name for name, levels in labels.items() if any(isinstance(level, str) for level in levels)]
    if texts:
        options["categorical"] = texts

    targets = [target.name for target in model.task.targets]
    arguments = ["table", "table[targets]" if len(targets) > 1 else "table[targets[0]]"]
    arguments += [f"{role}=table[{name!r}]" for role, name in roles.items()]
    reading = ", ".join(filter(None, ["sys.argv[1]", _keywords(options)]))
    return _MAIN.format(targets=_code(targets), reading=reading, arguments=", ".join(arguments)).split("\n")


# Values as code. Whatever a model file holds is written as a literal, so none of it can run.


def _keywords(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_code(value)}" for name, value in values.items())


def _is_splitter(value: Any) -> bool:
    return hasattr(value, "get_n_splits")


def _code(value: Any) -> str:
    if isinstance(value, Pruning):
        defaults = type(value)().get_params(deep=False)
        options = {name: own for name, own in value.get_params(deep=False).items() if own != defaults[name]}
        return f"gt.pruning.{type(value).__name__}({_keywords(options)})"
    if _is_splitter(value):
        options = encode_parameter(value)["options"]
        return f"model_selection.{type(value).__name__}({_keywords(options)})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_code(key)}: {_code(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_code, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_code, value)) + "," * (len(value) == 1) + ")"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    return repr(value)
