"""A log of edits as a Python program that repeats them."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

from glasstree.data.schema import Conventions, Level
from glasstree.editing.columns import describe_columns
from glasstree.editing.descriptions import from_plain, with_depths
from glasstree.editing.literals import as_code, as_keywords, is_splitter
from glasstree.editing.repeating import find_written_out, first_repeated
from glasstree.language import ENGLISH, using_language
from glasstree.model_file.parameters import decode_parameter, encode_parameter
from glasstree.render.edits import edit_text
from glasstree.text import printable
from glasstree.tree.history import CHECKPOINTS, Edit, Graft
from glasstree.tree.model import Model

_INDENT = "    "
_MAX_INDENTED_DEPTH = 20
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


class EstimatorCall(NamedTuple):
    """How the program makes its estimator."""

    class_name: str
    parameters: dict[str, Any]  # those that are not the defaults


def script_of(model: Model, estimator: EstimatorCall) -> str:
    # A parameter is written as a model file would give it back.
    parameters = {name: decode_parameter(encode_parameter(value)) for name, value in estimator.parameters.items()}
    roles = _roles(model)
    passed_roles = "".join(f"{role}={role}, " for role in roles)
    is_seeded = isinstance(parameters.get("random_state", 0), Integral)
    edits = () if model.history.editing is None else model.history.editing.edits
    body = [
        f"estimator = gt.{estimator.class_name}({as_keywords(parameters)})",
        f"draft = estimator.edit(X, y, {passed_roles}columns=COLUMNS, **rows)",
        *_edit_lines(edits, is_seeded),
        "return draft",
    ]
    main = _main_lines(model, roles)

    header = _HEADER.format(
        imports=_imports(body, main, parameters),
        columns=_indented([f"{name!r}: {as_code(kind)}," for name, kind in describe_columns(model.schema).items()]),
        required=", ".join(["*", *roles, ""]) if roles else "",
    )
    footer = "\n\nif __name__ == '__main__':\n" + _indented(main) if main else ""
    return header + _indented(body) + footer


def _imports(body: list[str], main: list[str], parameters: dict[str, Any]) -> str:
    lines = ["import sys"] if main else []
    if "try:" in body:
        lines.append("import warnings")
    lines += ["", "import glasstree as gt"]
    if any(is_splitter(getattr(value, "cv", None)) for value in parameters.values()):
        lines.append("from sklearn import model_selection")
    return "\n".join(lines).strip()


def _indented(lines: list[str]) -> str:
    return "".join(f"{_INDENT}{line}\n" if line else "\n" for line in lines)


# The edits.


def _edit_lines(edits: Sequence[Edit], is_seeded: bool) -> list[str]:
    written_out = find_written_out(edits, is_seeded)
    first = first_repeated(edits, written_out)
    with using_language(ENGLISH):
        comments = [f"# {printable(edit_text(edit))}" for edit in edits]
    lines = []
    if first > 0:
        lines += ["", "# These edits led to the tree that is grafted below.", *comments[:first]]
    for index in range(first, len(edits)):
        lines += ["", comments[index]]
        lines += _graft_lines(edits[index]) if written_out[index] else _call_lines(edits[index])
    return lines


def _node(path: tuple[int, ...]) -> str:
    return as_code(path) if path else "0"


def _call(edit: Edit) -> str:
    arguments = dict(edit.arguments)
    if edit.action == "merge":
        nodes = [_node((*edit.path, branch)) for branch in arguments.pop("branches", ())]
    else:
        nodes = [] if edit.action == "round_thresholds" else [_node(edit.path)]
    positional = [as_code(arguments.pop(name)) for name in _POSITIONAL if name in arguments]
    keywords = [as_keywords(arguments)] if arguments else []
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
    one_line = f"draft.graft({_node(graft.path)}, {as_code(graft.nodes)})"
    if len(_INDENT + one_line) <= _LINE_WIDTH:
        return [one_line]
    lines = [f"draft.graft({_node(graft.path)}, ["]
    for node, (_, depth) in zip(graft.nodes, with_depths(from_plain(graft.nodes)), strict=True):
        lines.append(f"{_INDENT * (1 + min(depth, _MAX_INDENTED_DEPTH))}{as_code(node)},")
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
        "exposure": model.task.targets[0].exposure,
    }
    return {role: name for role, name in names.items() if name is not None}


def _target_labels(model: Model) -> dict[str, tuple[Level | None, ...]]:
    """The columns of y in their order, each with its classes or statuses."""
    first = model.task.targets[0]
    if first.duration is not None:
        return {first.duration.name: (), first.name: (first.duration.event, first.duration.censored)}
    return {target.name: target.classes for target in model.task.targets}


def _main_lines(model: Model, roles: dict[str, str]) -> list[str]:
    """They are none unless the model knows the names of all the columns that it was counted on."""
    schema = model.schema
    if not schema.named or not all(roles.values()):
        return []
    defaults = vars(Conventions())
    conventions = vars(schema.conventions or Conventions())
    keywords = ("na", "decimal", "date_order", "merge_spellings")
    options = {name: conventions[name] for name in keywords if conventions[name] != defaults[name]}
    # Text such as "01" must stay text, and any other category must be read as the number or boolean that it is.
    labels = {column.name: column.levels for column in schema.columns} | _target_labels(model)
    texts = [name for name, levels in labels.items() if any(isinstance(level, str) for level in levels)]
    if texts:
        options["categorical"] = texts

    targets = list(_target_labels(model))
    arguments = ["table", "table[targets]" if len(targets) > 1 else "table[targets[0]]"]
    arguments += [f"{role}=table[{name!r}]" for role, name in roles.items()]
    reading = ", ".join(filter(None, ["sys.argv[1]", as_keywords(options)]))
    return _MAIN.format(targets=as_code(targets), reading=reading, arguments=", ".join(arguments)).split("\n")
