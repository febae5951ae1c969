"""Running the exports for real, on tables that are set up to mislead: case is ignored, and gaps are NaN or NULL."""

import datetime as dt
import json
import re
import sqlite3
import warnings
from contextlib import closing

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow as pa
import pypmml
import pytest

from glasstree import UnseenCategoryWarning
from glasstree.data.schema import Kind


def plain_columns(X):
    return {name: [None if pd.isna(value) else plain(value) for value in X[name].astype(object)] for name in X}


def plain(value):
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return value.to_pydatetime() if isinstance(value, pd.Timestamp) else value.to_pytimedelta()
    return value.item() if isinstance(value, np.generic) else value


def type_of(values):
    example = next((value for value in values if value is not None), 0.0)
    return "zoned" if getattr(example, "tzinfo", None) else type(example).__name__


def with_nans(values):
    """Every other gap among floats is NaN."""
    floats = type_of(values) == "float"
    return [np.nan if value is None and floats and row % 2 else value for row, value in enumerate(values)]


def time_as_number(value):
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date(1970, 1, 1), value)
    if isinstance(value, dt.datetime):
        value -= dt.datetime(1970, 1, 1, tzinfo=value.tzinfo and dt.UTC)
    if isinstance(value, dt.date):
        return (value - dt.date(1970, 1, 1)).days
    return value // dt.timedelta(microseconds=1) if isinstance(value, dt.timedelta) else value


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def is_single_tree(model):
    return hasattr(model, "root_")


def is_small_tree(model):
    """The leaf's id makes a query much longer, and DuckDB is slow to plan a long one."""
    return is_single_tree(model) and model.get_n_leaves() < 40


class Engine:
    def gives_leaves(self, model):
        return is_small_tree(model)

    def check(self, model, X):
        """Predictions are equal. Probabilities, and numbers that are sums over several leaves, agree to rounding."""
        with warnings.catch_warnings(action="ignore", category=UnseenCategoryWarning):
            expected = model.predict(X).reshape(len(X), -1)
            shares = model.predict_proba(X) if hasattr(model, "classes_") else None
            leaves = model.apply(X) if is_single_tree(model) else None
            blends = shares is None and (leaves is None or model.decision_path(X).data.min() < 1)
            ends = model.predict_interval(X) if model._fitted_model.interval else None
        fitted = model._fitted_model
        found = self.run(model, plain_columns(X))
        if fitted.has_formulas and shares is None and not blends:
            self.check_formulas(found["predictions"], expected, fitted.tree.formulas[0].link)
        elif blends:
            assert np.array(found["predictions"]) == pytest.approx(expected, rel=1e-13, abs=1e-13 * abs(expected).max())
        else:
            assert [list(row) for row in found["predictions"]] == expected.tolist()
        if shares is not None:
            shares = np.hstack(shares) if isinstance(shares, list) else shares
            np.testing.assert_allclose(np.array(found["probabilities"], float), shares, rtol=0, atol=1e-9)
        if shares is not None and fitted.has_formulas:
            np.testing.assert_allclose(np.array(found["probabilities"], float), shares, rtol=0, atol=2e-15)
        assert bool(len(found["intervals"])) == (ends is not None)
        if ends is not None:
            is_exact = not blends and not fitted.has_formulas
            rounding = 0 if is_exact else 1e-14 * abs(ends).max(axis=1, keepdims=True)
            assert (abs(np.array(found["intervals"], float) - ends) <= rounding).all()
        if self.gives_leaves(model):
            assert list(found["leaves"]) == leaves.tolist()
        assert bool(found["leaf_names"]) == fitted.has_names
        assert bool(found["decisions"]) == fitted.has_decisions
        if fitted.has_names:
            assert list(found["leaf_names"]) == [fitted.tree.annotation(leaf).name for leaf in leaves]
        if fitted.has_decisions:
            self.check_decisions(model, X, found["decisions"], blends)

    def check_formulas(self, found, expected, link):
        np.testing.assert_allclose(found, expected, rtol=0 if link == "identity" else 1e-15)

    def check_decisions(self, model, X, found, blends):
        """A table has a column for each target, which is text if some decision is an action."""
        with warnings.catch_warnings(action="ignore", category=UnseenCategoryWarning):
            expected = model.predict_decision(X).tolist()
        fitted = model._fitted_model
        n_decisions = sum(annotation.decision is not None for annotation in fitted.tree.annotated.values())
        is_text = n_decisions > len(fitted.overrides) and not isinstance(self, Python)
        is_computed = fitted.tree.shares_rows or fitted.has_formulas
        for decision, exported in zip(expected, found, strict=True):
            by_target = decision if isinstance(decision, tuple) else (decision,) * len(exported)
            for ours, theirs in zip(by_target, exported, strict=True):
                if isinstance(ours, float) and is_text and is_computed and isinstance(self, ONNX):
                    assert theirs == (str(ours) if ours in fitted.overrides.values() and theirs else "")
                elif isinstance(ours, float) and is_text and is_computed and isinstance(self, PMML):
                    assert theirs == (str(ours) if ours in fitted.overrides.values() and theirs else None)
                elif isinstance(ours, float) and (blends or is_computed):
                    assert isinstance(theirs, str) == is_text
                    assert float(theirs) == pytest.approx(ours, rel=1e-13)
                else:
                    assert theirs == (str(ours) if is_text else ours)


class Database(Engine):
    def run(self, model, columns):
        lower = [name.lower() for name in columns]
        twins = {name: f"{name} 2" for place, name in enumerate(columns) if name.lower() in lower[:place]}
        wanted = {"proba": hasattr(model, "classes_"), "leaf": is_small_tree(model), "columns": twins}
        table = {twins.get(name, name): values for name, values in columns.items()}
        table["row number"] = list(range(len(next(iter(columns.values())))))
        names, rows = self.fetch(model.to_sql("my rows", self.dialect, **wanted), table)
        names, rows = names[: -len(table)], sorted(rows, key=lambda row: row[-1])

        def starting(word):
            others = {"leaf_share", "leaf_name"} - {word}
            places = [place for place, name in enumerate(names) if name.startswith(word) and name not in others]
            return [[row[place] for place in places] for row in rows]

        leaves = [own[0] for own in starting("leaf") if own]
        return {
            "predictions": starting("prediction"),
            "probabilities": starting("probability"),
            "intervals": [low + high for low, high in zip(starting("lower"), starting("upper"), strict=True) if low],
            "leaves": leaves,
            "leaf_names": [own[0] for own in starting("leaf_name") if own],
            "decisions": [own for own in starting("decision") if own],
        }


class SQLite(Database):
    dialect = "sqlite"

    def fetch(self, query, columns):
        def stored(row, value):
            if isinstance(value, dt.datetime):
                elsewhere = value.astimezone(dt.timezone(dt.timedelta(hours=row % 3 - 1))) if value.tzinfo else value
                return elsewhere.isoformat(" T"[row % 2])
            if isinstance(value, dt.timedelta):
                return value.total_seconds()
            return str(value) if isinstance(value, dt.date | dt.time) else value

        rows = [[stored(*pair) for pair in enumerate(with_nans(values))] for values in columns.values()]
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f'CREATE TABLE "my rows" ({", ".join(quoted(n) + " COLLATE NOCASE" for n in columns)})')
            database.executemany(
                f'INSERT INTO "my rows" VALUES ({", ".join("?" * len(rows))})', zip(*rows, strict=True)
            )
            cursor = database.execute(query)
            return [column[0] for column in cursor.description], cursor.fetchall()


class DuckDB(Database):
    dialect = "duckdb"

    def fetch(self, query, columns):
        arrays = {
            name: pa.array(with_nans(values), pa.float64() if type_of(values) == "float" else None)
            for name, values in columns.items()
        }
        options = {"threads": 1, "autoinstall_known_extensions": False}
        with duckdb.connect(config=options) as database:
            database.register("given", pa.table(arrays))
            database.execute("""SET default_collation = nocase; CREATE TABLE "my rows" AS FROM given""")
            result = database.sql(query).to_arrow_table()
        return result.column_names, list(zip(*(column.to_pylist() for column in result.columns), strict=True))


class Postgres(Database):
    dialect = "postgres"

    def __init__(self, connection):
        self.connection = connection
        connection.execute("CREATE EXTENSION IF NOT EXISTS citext")

    def fetch(self, query, columns):
        types = {"str": "citext", "int": "bigint", "datetime": "timestamp", "zoned": "timestamptz"}
        types |= {"timedelta": "interval"}
        listing = (f"{quoted(name)} {types.get(type_of(values), type_of(values))}" for name, values in columns.items())
        with self.connection.cursor() as cursor:
            cursor.execute(f'DROP TABLE IF EXISTS "my rows"; CREATE TABLE "my rows" ({", ".join(listing)})')
            with cursor.copy('COPY "my rows" FROM STDIN') as copy:
                for row in zip(*map(with_nans, columns.values()), strict=True):
                    copy.write_row(row)
            cursor.execute(query)
            return [column.name for column in cursor.description], cursor.fetchall()


class Python(Engine):
    def run(self, model, columns):
        module = {}
        exec(model.to_python(), module)
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*map(with_nans, columns.values()), strict=True)]

        def each(function):
            results = list(map(module[function], rows)) if function in module else []
            return [result if isinstance(result, tuple) else (result,) for result in results]

        shares = [[share for own in result for share in own.values()] for result in each("predict_proba")]
        return {
            "predictions": each("predict"),
            "probabilities": shares,
            "intervals": each("predict_interval"),
            "leaves": [leaf for (leaf,) in each("apply")],
            "leaf_names": [name for (name,) in each("leaf_name")],
            "decisions": each("predict_decision"),
        }


class ONNX(Engine):
    def gives_leaves(self, model):
        return False

    def run(self, model, columns):
        for column in model._fitted_model.schema.columns:
            if column.kind is Kind.DATE:  # pandas holds dates as midnights
                days = [day.date() if isinstance(day, dt.datetime) else day for day in columns[column.name]]
                columns = columns | {column.name: days}
        exported = model.to_onnx()
        onnx.checker.check_model(exported, full_check=True)
        session = onnxruntime.InferenceSession(exported.SerializeToString(), providers=["CPUExecutionProvider"])
        feeds = {}
        for given in session.get_inputs():
            if given.name not in columns:
                feeds[given.name] = np.array(list(columns.values()), float).T.copy()
            elif given.type == "tensor(string)":
                feeds[given.name] = np.array([["(gap)" if v is None else v] for v in columns[given.name]], object)
            else:
                feeds[given.name] = np.array([[time_as_number(value)] for value in columns[given.name]], float)
        results = dict(zip((output.name for output in session.get_outputs()), session.run(None, feeds), strict=True))
        predictions = [own.tolist() for name, own in results.items() if name.startswith("prediction")]
        shares = [own for name, own in results.items() if name.startswith("probabilities")]
        decisions = [own.tolist() for name, own in results.items() if name.startswith("decision")]
        return {
            "predictions": list(zip(*predictions, strict=True)),
            "probabilities": shares and np.hstack(shares),
            "intervals": results.get("interval", []),
            "leaf_names": [name or None for name in results.get("leaf_name", [])],
            "decisions": list(zip(*decisions, strict=True)),
        }


class PMML(Engine):
    """pypmml. The fixture `pmml` starts and stops its Java process."""

    def gives_leaves(self, model):
        return is_single_tree(model)

    def check_formulas(self, found, expected, link):
        """A RegressionModel adds the terms in an order of its own, which rounds the sum otherwise."""
        to_sums = np.asarray if link == "identity" else np.log
        sums = to_sums(expected)
        np.testing.assert_allclose(to_sums(found), sums, rtol=0, atol=2e-15 * abs(sums).max())

    def score(self, text, columns):
        """Each output's values, by name. The rows go as JSON of our own, since pandas would round the numbers."""
        scorer = pypmml.Model.fromString(text)
        rows = [
            [str(value).replace("inf", "Infinity") if value in (np.inf, -np.inf) else value for value in row]
            for row in zip(*columns.values(), strict=True)
        ]
        answer = json.loads(scorer.predict(json.dumps({"columns": list(columns), "data": rows})))
        assert answer["columns"] == scorer.outputNames
        return dict(zip(answer["columns"], map(list, zip(*answer["data"], strict=True)), strict=True))

    def outputs(self, model, columns):
        def given(value):
            if type(value) is dt.date:
                value = dt.datetime.combine(value, dt.time())
            return time_as_number(value) / 1000 if isinstance(value, dt.date | dt.time | dt.timedelta) else value

        return self.score(model.to_pmml(), {name: list(map(given, values)) for name, values in columns.items()})

    def run(self, model, columns):
        outputs = self.outputs(model, columns)

        def matching(pattern):
            found = [values for name, values in outputs.items() if re.fullmatch(pattern, name, re.DOTALL)]
            return list(zip(*found, strict=True))

        return {
            "predictions": matching("prediction.*"),
            "probabilities": matching("probability.*"),
            "intervals": matching("lower|upper"),
            "leaves": [leaf for (leaf,) in matching(r"leaf(_\d)?")],
            "leaf_names": [name for (name,) in matching("leaf_name")],
            "decisions": matching("decision.*"),
        }
