"""A model as a query: the options, the order of the steps, and the checks that the database will accept the result.

The other modules do the writing. `outputs` makes the output columns, from the trees' values as `combiners` puts them
together. `trees` writes one tree, `formulas` one leaf's formula, `language` and `levels` write one condition, and
`query` assembles the SELECT.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from glasstree.checks import one_of
from glasstree.data.schema import Schema, column_position
from glasstree.errors import DataWarning, InputError, listed, warn
from glasstree.export.annotations import EDITED_HEADER, is_edited, placed_comments
from glasstree.export.risk_groups import GROUP_COLUMN
from glasstree.export.sql.language import SQL, restore_line_breaks
from glasstree.export.sql.levels import spelling_warning
from glasstree.export.sql.outputs import INTERVAL_ENDS, output_columns, single_expression
from glasstree.export.sql.query import Query
from glasstree.language import tr
from glasstree.tree.model import Model
from glasstree.tree.tasks.base import Task

_OPERAND = re.compile(  # as SQL Server writes them
    r"/\*.*?\*/"  # a comment, which is matched only to be passed over
    r"|(\[(?:[^]]|]])*]"  # a name
    r"|'(?:[^']|'')*'"  # a text
    r"|\b\d[\d.]*(?:e[-+]?\d+)?)"  # a number
)


@dataclass(frozen=True)
class SQLOptions:
    """The arguments of the estimators' `to_sql`, which describes them."""

    table: str | Sequence[str]
    dialect: str
    columns: Mapping[str, str]
    proba: bool = False
    leaf: bool = False
    expression: bool = False
    uppercase: bool = False
    event: Any = None
    leaf_name: bool = False
    decision: bool = False
    interval_end: str | None = None
    risk_group: bool = False

    @property
    def asked_columns(self) -> list[str]:
        """Those that were asked for beside the prediction or, in an expression, in its place."""
        flags = {"probability": self.proba, "leaf": self.leaf, "leaf_name": self.leaf_name, "decision": self.decision}
        flags[GROUP_COLUMN] = self.risk_group
        return [column for column, is_asked in flags.items() if is_asked]

    @property
    def expression_column(self) -> str:
        return self.asked_columns[0] if self.asked_columns else self.interval_end or "prediction"


def sql_text(model: Model, options: SQLOptions) -> str:
    """The text that the estimators' `to_sql` returns."""
    _check_options(model, options)
    model = replace(model, schema=with_database_names(model.schema, options))
    sql = SQL(options.dialect, model)
    query = Query(sql, model.schema.names, is_expression=options.expression, uppercase=options.uppercase)
    if options.expression:
        class_code = probability_class(model.task, options.event) if options.proba else None
        text = single_expression(model, query, options.expression_column, class_code)
        expressions = [text]
    else:
        outputs = output_columns(model, query, proba=options.proba, leaf=options.leaf, decision=options.decision)
        text = query.select(outputs, options.table)
        expressions = [expression for columns in [outputs, *query.subqueries] for expression in columns.values()]
    text = "\n".join([*_header(model, sql), text])

    _check_names_are_distinct(sql, model.schema)
    _check_length(sql, text)
    _check_operands(sql, expressions)
    for column in sql.used_columns.values():
        message = spelling_warning(column)
        if message is not None:
            warn(message, DataWarning)
    return restore_line_breaks(text)


def _header(model: Model, sql: SQL) -> list[str]:
    """The lines above an edited tree. One that shares rows is written as a sum, so its nodes' comments go here."""
    if not is_edited(model):
        return []
    comments = placed_comments(model) if model.tree.shares_rows else []
    return [sql.within_size_limit(sql.comment(text)) for text in [EDITED_HEADER, *comments]]


def probability_class(task: Task, event: Any) -> int:
    """The code of the class whose probability an expression gives. `event` is the class that the user named, if any."""
    code = task.class_of_interest(event)
    if code is None:
        message = tr(
            "An expression gives the probability of one class, and the classes are {classes}. Name one with event= "
            "(--event).",
            classes=listed(task.targets[0].classes),
        )
        raise InputError(message)
    return code


def _check_options(model: Model, options: SQLOptions) -> None:
    if options.proba and not model.task.has_probabilities:
        raise InputError(tr("proba is for classification, and this model predicts a number. Leave it out."))
    if options.risk_group and not (model.task.has_durations or model.ranks_segments):
        message = tr(
            "risk_group is for a survival tree or a tree with an event, and this model is neither. Leave it out."
        )
        raise InputError(message)
    if options.leaf and len(model.trees) > 1:
        raise InputError(tr("leaf is for a single tree, and this model has several. Leave it out."))
    if options.leaf_name and not model.has_names:
        raise InputError(tr("No leaf of this model has a name. Leave out leaf_name."))
    if options.event is not None and not (options.expression and options.proba):
        message = tr(
            "event names the class whose probability an expression gives. Add expression and proba, or leave it out."
        )
        raise InputError(message)
    if options.interval_end is not None:
        one_of("interval_end", options.interval_end, INTERVAL_ENDS)
        if model.interval is None:
            raise InputError(tr("The model has no intervals. Fit it with interval=0.9 (--interval 0.9)."))
    if not options.expression:
        return
    if options.interval_end is not None and options.asked_columns:
        raise InputError(tr("An expression gives one value. Write another for the end of the interval."))
    if options.risk_group and len(options.asked_columns) > 1:
        raise InputError(tr("An expression gives one value. Write another for the risk group."))
    if options.proba and options.leaf:
        message = tr(
            "An expression gives either the probability or the leaf. Write one for each, or leave out expression for a "
            "SELECT with both."
        )
        raise InputError(message)
    if len(options.asked_columns) > 1:
        message = tr(
            "An expression gives only one of proba, leaf, leaf_name and decision. Write one for each, or leave out "
            "expression for a SELECT with them all."
        )
        raise InputError(message)
    if len(model.task.targets) > 1 and not (options.leaf or options.leaf_name):
        message = tr(
            "An expression gives one value, and this model has several targets. Leave out expression, for a SELECT."
        )
        raise InputError(message)


def with_database_names(schema: Schema, options: SQLOptions) -> Schema:
    """The schema, with each column under the name that the SQL reads it by."""
    columns = options.columns
    if not isinstance(columns, Mapping) or not all(isinstance(name, str) for name in columns.values()):
        raise InputError(tr("columns must be a dict from the model's names to the database's."))
    names = [name.upper() if options.uppercase else name for name in schema.names]
    for model_name, database_name in columns.items():
        position = column_position(schema.names, model_name, "columns")
        names[position] = database_name
    renamed = [replace(column, name=name) for column, name in zip(schema.columns, names, strict=True)]
    return replace(schema, columns=tuple(renamed))


def _check_names_are_distinct(sql: SQL, schema: Schema) -> None:
    """Two names that the database takes for the same do no harm unless the query reads one of them."""
    name_by_key: dict[str, str] = {}
    for name in schema.names:
        key = name.lower() if sql.dialect.names_ignore_case else name
        earlier = name_by_key.get(key)
        if earlier is not None and (name in sql.used_columns or earlier in sql.used_columns):
            message = tr(
                "{dialect} cannot tell the columns {earlier!r} and {name!r} apart. Give one its name in the database, "
                "with columns={{old: new}} or --column OLD=NEW.",
                dialect=sql.dialect_name,
                earlier=earlier,
                name=name,
            )
            raise InputError(message)
        name_by_key[key] = name


def _check_length(sql: SQL, text: str) -> None:
    limit = sql.dialect.max_characters
    if len(text) > limit:
        message = tr(
            "The query has {n_characters:,} characters, and {dialect} takes {limit:,}. Make the model smaller with "
            'max_leaf_nodes, or fit it with missing="learned".',
            n_characters=len(text),
            dialect=sql.dialect_name,
            limit=limit,
        )
        raise InputError(message)


def _check_operands(sql: SQL, expressions: Iterable[str]) -> None:
    limit = sql.dialect.max_operands
    for expression in expressions:
        if len(expression) <= limit:  # an operand takes at least one character, so they need not be counted
            continue
        n_operands = sum(map(bool, _OPERAND.findall(expression)))
        if n_operands > limit:
            message = tr(
                "The query has {n_operands:,} names and constants in one expression, and {dialect} takes {limit:,}. "
                "Make the model smaller with max_leaf_nodes or, for a forest, n_estimators.",
                n_operands=n_operands,
                dialect=sql.dialect_name,
                limit=limit,
            )
            raise InputError(message)
