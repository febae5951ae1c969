"""The methods that write a fitted model out: as a model file, or as SQL, Python, ONNX or PMML."""

import os
from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from glasstree.arrays import Array
from glasstree.checks import one_of, switch
from glasstree.data.features import original_values
from glasstree.data.frames import as_frame
from glasstree.data.sparse import as_dense
from glasstree.errors import NotAvailableError
from glasstree.estimators.base.fitting import FitMixin
from glasstree.export.checking import check_export, check_expression
from glasstree.export.exporters import EXPORTERS
from glasstree.export.pmml.document import pmml_text
from glasstree.export.python import python_text
from glasstree.export.sql.text import SQLOptions, sql_text
from glasstree.language import tr
from glasstree.model_file import format as file_format
from glasstree.model_file.parameters import encode_parameters
from glasstree.model_file.saving import save_model

if TYPE_CHECKING:
    import onnx


class ExportMixin(FitMixin):
    """An export gives the answer of `predict` on every row, or else it is refused.

    Exported code is the same in every language, so the writers are given the title untranslated.
    """

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file, which `glasstree.load` opens.

        The file holds the tree that predicts, and not the larger tree from which it was pruned.

        Parameters
        ----------
        path : str or path-like
            The file to write. If its name ends in `.glasstree`, the trees are stored as arrays, which is far smaller
            and faster for a large model. Under any other name, the file is JSON.

        Examples
        --------
        >>> import tempfile
        >>> import glasstree
        >>> model = glasstree.CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/model.json")
        ...     loaded = glasstree.load(f"{folder}/model.json")
        >>> loaded.predict([[1]]).tolist()
        ['yes']
        """
        saved_class = self._glasstree_class
        fitted = self._as_fitted()
        parameters = {name: getattr(fitted, name) for name in saved_class._get_param_names()}
        # Earlier releases refuse a parameter that they do not know, but can open the file without it.
        for name, default in file_format.PARAMETERS_OF_FORMAT_2.items():
            if name in parameters and parameters[name] == default:
                del parameters[name]
        saved_estimator = file_format.Estimator(saved_class.__name__, encode_parameters(parameters))
        save_model(self._fitted_model, saved_estimator, path)

    def to_sql(
        self,
        table: str | Sequence[str] = "data",
        dialect: str = "sqlite",
        *,
        proba: bool = False,
        leaf: bool = False,
        expression: bool = False,
        columns: Mapping[str, str] | None = None,
        check: Any = None,
        uppercase: bool = False,
        event: Any = None,
        leaf_name: bool = False,
        decision: bool = False,
        interval_end: str | None = None,
        risk_group: bool = False,
    ) -> str:
        """Write the model as a SQL query that gives the answer of `predict` on every row.

        A missing value is NULL or NaN. A new category always counts as missing, even with `unseen="raise"`. A number
        that is a sum over several leaves may differ in its last digits, since it is added up in another order. A model
        that cannot be written exactly is refused with an `InputError`.

        A tree with an `event` always has the probabilities, and the number of the row's segment as `risk_group`.

        A model tree's formulas use `EXP`, unless they give the prediction itself. If its query needs their value more
        than once, it has that as the further column `formula_value`.

        A survival tree's prediction is the relative risk. Its query also has `leaf`, `risk_group`, `median_survival`,
        and a column such as `survival_365` for each of the model's `times`. The last two are NULL if the row's leaf was
        not followed for long enough to tell.

        Parameters
        ----------
        table : str or list of str, default="data"
            The table to select from, such as `"sales.orders"`. If a part of its name has a dot, give a list of the
            parts.
        dialect : str, default="sqlite"
            One of `"sqlite"`, `"duckdb"`, `"postgres"`, `"mysql"`, `"sqlserver"`, `"bigquery"`, `"snowflake"` and
            `"spark"`.
        proba : bool, default=False
            Whether to add a column `probability_CLASS` for each class. If some class cannot be part of a name, these
            columns are all numbered from 1 instead.
        leaf : bool, default=False
            Whether to add the column `leaf`, which holds what `apply` gives. It needs a single tree. Where a row can
            be shared among leaves, as with `missing="fractional"`, the column `leaf_share` is added too.
        expression : bool, default=False
            Whether to give one value alone, for an `UPDATE`, a view or a generated column. That is the prediction, or
            what one of `proba`, `leaf`, `leaf_name`, `decision` and `interval_end` asks for. With `proba` it is the
            probability of one class. Only the leaf and its name can be given for several targets.
        columns : dict, default=None
            The columns that the database names differently, as `{name in the model: name in the database}`.
        check : table, default=None
            Rows to run the export on. If any differ from `predict`, a `RuntimeError` lists them. The check runs the
            model's SQLite query, whatever `dialect` is. Leaves' names and decisions, intervals and risk groups are
            checked too, as are the probabilities of a model tree or of a model with an event. An expression is compared
            with the method that it stands for. It is run just as it is returned, or for another dialect as it is
            written for SQLite.
        uppercase : bool, default=False
            Whether to write the names of the table and of all columns in capitals, except those given in `columns`.
            Snowflake holds names in that way if they were made without quotes.
        event : class, default=None
            With `expression` and `proba`, the class whose probability is given. By default it is the model's own event.
            If the model has none, it is the second of two classes, `classes_[1]`.
        leaf_name : bool, default=False
            With `expression`, whether to give the name of the row's leaf, or NULL if it has none. A query has the
            column `leaf_name` whenever some leaf has a name.
        decision : bool, default=False
            Whether to give what `predict_decision` does. It is text if some decision is an action, such as "refer". A
            query has the column `decision` whenever some leaf has one, and with this option in any case.
        interval_end : {"lower", "upper"}, default=None
            With `expression`, the end of `predict_interval` to give. A query has the columns `lower` and `upper`
            whenever the model was fitted with `interval`.
        risk_group : bool, default=False
            With `expression`, whether to give the number of the row's segment, where 1 has the highest risk. It is for
            a tree with an event or a survival tree, whose query always has that column.

        Returns
        -------
        str
            A `SELECT` of the column `prediction` and any other new columns, followed by all of the table's own. With
            several targets, each new name has its target's name added. The table's alias is `source`. If the model has
            a column with one of these names, the new name gets a number, as in `source_2`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> print(model.to_sql("people"))
        SELECT
          CASE
            WHEN `age` > 30 THEN 'yes'
            ELSE 'no'
          END AS `prediction`,
          source.*
        FROM `people` AS source
        >>> print(model.to_sql(expression=True, leaf=True))
        CASE
          WHEN `age` > 30 THEN 2
          ELSE 1
        END
        """
        options = SQLOptions(
            table,
            dialect,
            columns or {},
            proba=switch("proba", proba),
            leaf=switch("leaf", leaf),
            expression=switch("expression", expression),
            uppercase=switch("uppercase", uppercase),
            event=event,
            leaf_name=switch("leaf_name", leaf_name),
            decision=switch("decision", decision),
            interval_end=interval_end,
            risk_group=switch("risk_group", risk_group),
        )
        text = sql_text(self._fitted_model, options)
        if options.expression and check is not None:
            check_expression(self._fitted_model, options, text, *self._rows_to_check(check))
        else:
            self._check_export("sql", text, check)
        return text

    def to_python(self, *, check: Any = None) -> str:
        """Write the model as the source of a Python module that needs only the standard library.

        The module has `predict(row)`, which gives the class or number, or a tuple of them for several targets. For
        classes it has `predict_proba(row)`, which gives a dict by class. For a single tree it has `apply(row)`, which
        gives the leaf's id. A row is a dict by column name, in which None, NaN, NaT and new categories are missing.

        If some leaves have names, it also has `leaf_name(row)`, and if some have decisions, `predict_decision(row)`.
        If the model was fitted with `interval`, `predict_interval(row)` gives the lower and upper ends. A single tree
        with an `event` has `risk_group(row)`, which gives the number of the row's segment. A survival tree has that,
        `median_survival(row)` and `predict_survival(row, times)`.

        Parameters
        ----------
        check : table, default=None
            Rows to run the export on. If any differ from `predict`, a `RuntimeError` lists them.

        Returns
        -------
        str
            The module's source.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> module = {}
        >>> exec(model.to_python(), module)
        >>> module["predict"]({"age": 35})
        'yes'
        """
        source = python_text(self._fitted_model, self._title)
        self._check_export("python", source, check)
        return source

    def to_onnx(self, *, check: Any = None) -> "onnx.ModelProto":
        """Write the model as an ONNX graph that computes in float64. It needs the `onnx` extra.

        Each column is an input of shape `[rows, 1]`, under its own name. A model that was fitted on an array of
        numbers has the single input `X`. The outputs are `prediction` and, for classes, `probabilities` in the order
        of `classes_`. If some leaves have names or decisions, it also has `leaf_name` or `decision`. If the model was
        fitted with `interval`, the output `interval` has the lower and upper ends, in the shape `[rows, 2]`. A
        survival tree gives its relative risk, and not its curves.

        Parameters
        ----------
        check : table, default=None
            As for `to_python`.

        Returns
        -------
        onnx.ModelProto
            The graph. It uses operator set 18, and set 4 of `ai.onnx.ml`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> [output.name for output in model.to_onnx().graph.output]
        ['prediction', 'probabilities']
        """
        from glasstree.export.onnx.graph import onnx_model

        graph = onnx_model(self._fitted_model, self._title)
        self._check_export("onnx", graph, check)
        return graph

    def to_pmml(self) -> str:
        """Write the model as a PMML 4.4 document, for a scoring engine.

        Each column is an input under its own name, and a new category counts as missing. Dates, times and durations
        must be given in milliseconds: since 1970 for a date, and since midnight for a time of day.

        The outputs have the names of `to_sql`'s columns: `prediction`, `probability_CLASS` for each class, and `leaf`
        for a single tree. Intervals, leaves' names and decisions, and a survival tree's figures are given if the model
        has them. A number that is a sum, such as a forest's mean or a formula, may differ from `predict` in its last
        digits. A model that cannot be written exactly is refused with an `InputError`.

        Returns
        -------
        str
            The XML. Write it to a file as UTF-8.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([{"age": 20}, {"age": 40}], ["no", "yes"])
        >>> '<SimplePredicate field="age" operator="greaterThan" value="30"/>' in model.to_pmml()
        True
        """
        return pmml_text(self._fitted_model, self._title)

    def to_sklearn(self, *, check: Any = None) -> Any:
        """Convert the model to a tree or a random forest of scikit-learn, for tools such as dtreeviz and shap.

        The result does not need glasstree. A split with several branches becomes a chain of two-way splits. Missing
        values that go by surrogates, or down every branch, get subtrees of their own. A model that cannot be converted
        exactly is refused with an `InputError`.

        scikit-learn rounds values to float32, so one that is above a threshold only from about its eighth digit on may
        count as equal to it. Where that would matter, as for times and large whole numbers, an exact step in front
        gives the tree the value's rank among the column's thresholds.

        Parameters
        ----------
        check : table, default=None
            Rows to run the result on. A column also gets the exact step if rounding would take one of these values
            across a threshold. If any rows still differ from `predict`, a `RuntimeError` lists them.

        Returns
        -------
        estimator
            A fitted `DecisionTreeClassifier`, `DecisionTreeRegressor`, `RandomForestClassifier` or
            `RandomForestRegressor`. If the table has more than numbers, or needs an exact step, it is the step
            `"model"` of a `Pipeline`, behind the step `"encoder"`.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> tree = CARTClassifier(pruning=None).fit([[20], [40]], ["no", "yes"]).to_sklearn()
        >>> type(tree).__name__, tree.predict([[35]]).tolist()
        ('DecisionTreeClassifier', ['yes'])
        """
        from glasstree.bridges.writing.estimators import checked_sklearn_estimator, sklearn_estimator

        if check is None:
            return sklearn_estimator(self._fitted_model)
        return checked_sklearn_estimator(self._fitted_model, as_frame(check), self._encode(check))

    def export(self, to: str, **options: Any) -> Any:
        """Write the model in a form that is chosen by name, as `glasstree export --to` does.

        Parameters
        ----------
        to : str
            One of `"sql"`, `"python"`, `"onnx"`, `"pmml"`, `"svg"`, `"png"`, `"pdf"`, `"dot"`, `"mermaid"`,
            `"rules"` and `"html"`.
        **options : dict
            The options of the method for that form, such as `dialect` for `to_sql`.

        Returns
        -------
        str, bytes or onnx.ModelProto
            What that method returns.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.export("sql", dialect="postgres") == model.to_sql(dialect="postgres")
        True
        """
        name = one_of("to", to, tuple(EXPORTERS))
        if not self._can_export(name):
            raise NotAvailableError(tr("The form {name!r} is for a single tree. Use one of estimators_.", name=name))
        writer_name = EXPORTERS[name].writer
        if writer_name is None:
            method = getattr(self, f"to_{name}")
            return method(**options)
        write = resolve_name(writer_name)
        return write(self._fitted_model, self._title, **options)

    def _can_export(self, name: str) -> bool:
        return EXPORTERS[name].writer is not None or hasattr(self, f"to_{name}")

    def _check_export(self, form: str, content: Any, X: Any) -> None:
        """Run an export on the rows `X`, if the user gave any, and compare it with `predict`."""
        if X is not None:
            check_export(self._fitted_model, form, content, *self._rows_to_check(X))

    def _rows_to_check(self, X: Any) -> tuple[Array, Callable[[int, int], Any]]:
        """The encoded rows, and a function that gives any of their values as the user wrote it."""
        encoded = as_dense(self._encode(X), tr("checking an export"))
        return encoded, original_values(as_frame(X), self._fitted_model.schema, encoded)
