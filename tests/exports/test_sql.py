"""The forms of the SQL, the dialects that are only parsed, and what is refused."""

import datetime as dt
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp
from support.engines import SQLite, plain_columns
from support.examples import ODD_LABELS, PENGUINS, penguins
from support.hard_rows import blanked
from support.random_tables import random_table

import glasstree as gt
from glasstree.export import logic, running

PARSERS = {"mysql": "mysql", "sqlserver": "tsql", "bigquery": "bigquery", "snowflake": "snowflake", "spark": "spark"}


def test_a_small_tree_reads_plainly():
    X = pd.DataFrame({"age": [20, 30, 50, 60, 70, 80], "job": ["a", "a", "b", "a", "b", "b"]})
    model = gt.CARTClassifier(pruning=None).fit(X, ["no", "no", "yes", "no", "yes", "maybe"])
    assert model.to_sql("loans").splitlines() == [
        "SELECT",
        "  CASE",
        "    WHEN (`job` COLLATE BINARY <> 'b' OR `job` IS NULL) THEN 'no'",
        "    WHEN `age` > 75 THEN 'maybe'",
        "    ELSE 'yes'",
        "  END AS `prediction`,",
        "  source.*",
        "FROM `loans` AS source",
    ]


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_bare_expression(missing, n_classes):
    X, y, _ = random_table(0, n_classes)
    model = gt.CARTClassifier(costs={(0, 1): 2}) if n_classes else gt.CARTRegressor()
    model.set_params(missing=missing, pruning=None).fit(X, y)
    _, rows = SQLite().fetch(f'SELECT {model.to_sql(expression=True)} FROM "my rows"', plain_columns(X))
    assert [row[0] for row in rows] == pytest.approx(model.predict(X), rel=1e-13)


def test_an_absent_column_is_an_error_and_not_a_text():
    X, y = penguins()
    query = gt.CARTClassifier().fit(X, y).to_sql("my rows")
    with pytest.raises(sqlite3.OperationalError, match="no such column: island"):
        SQLite().fetch(query, plain_columns(X.drop(columns="island")))


def test_a_table_that_was_scored_before():
    X, y = penguins()
    model = gt.C45Classifier().fit(X, y)
    scored = X.assign(prediction="old", probability_Adelie=1.0, probability_Gentoo=0.0)
    _, rows = SQLite().fetch(model.to_sql("my rows"), plain_columns(scored))
    assert [row[0] for row in rows] == model.predict(X).tolist()


@pytest.mark.parametrize("dialect", PARSERS)
@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.mostly_slow
def test_other_dialects_parse_with_their_names_and_labels_intact(dialect, missing):
    random, labels = (
        np.random.default_rng(0),
        [label for label in ODD_LABELS if label.isprintable() and "\\" not in label],
    )
    labels += ["${x}", "'; --", *(["a\\", "two\nlines"] if dialect in ("bigquery", "snowflake", "spark") else [])]
    X = pd.DataFrame({"order": random.choice(labels, 400), "it's 好": random.normal(size=400)})
    X["day"] = dt.datetime(2024, 1, 1) + pd.to_timedelta(random.integers(0, 99, 400), "D")
    X["span"], X["moment"] = X["day"] - X["day"].min(), X["day"].dt.tz_localize("UTC")
    X["time"] = [dt.time(hour) for hour in random.integers(0, 24, 400)]
    model = gt.ID3Classifier(missing=missing, root_feature="order", max_depth=3).fit(
        blanked(X, 0), random.choice(labels, 400)
    )
    (query,) = sqlglot.parse(model.to_sql("a.b", dialect, proba=True, leaf=True), PARSERS[dialect])
    assert isinstance(query, exp.Select)
    assert {column.name for column in query.find_all(exp.Column)} >= set(X.columns)
    literals = query.find_all(exp.Literal, exp.National)
    assert {literal.name for literal in literals} >= set(labels)
    assert [(table.db, table.name) for table in query.find_all(exp.Table)] == [("a", "b")]


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_no_more_cases_are_nested_than_sql_server_allows(missing):
    X = pd.DataFrame({"x": np.arange(2048.0), "echo": np.arange(2048.0)})
    model = gt.CARTClassifier(pruning=None, missing=missing, criterion="entropy").fit(X, np.arange(2048) // 8)
    words, depths = model.to_sql(dialect="sqlserver").split(), [0]
    for word in words:
        depths.append(depths[-1] + (word.lstrip("(") == "CASE") - (word.rstrip("),") == "END"))
    assert depths[-1] == 0
    assert 5 <= max(depths) <= 10


def fitted(X, y=(0, 1), **options):
    return gt.ID3Classifier(**options).fit(pd.DataFrame(X), list(y))


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (lambda: fitted({"x": [1, 2]}).to_sql(dialect="postgre"), "Did you mean 'postgres'"),
        (lambda: fitted({"x": [1, 2]}).to_sql(table="a..b"), "table must be a name"),
        (lambda: fitted({"x": [1, 2]}).to_sql(expression=True, proba=True, leaf=True), "leave out expression"),
        (lambda: gt.CARTRegressor().fit([[1], [2]], [1, 2]).to_sql(proba=True), "proba is for classification"),
        (lambda: fitted({"x": [1, "a"]}).to_sql(), r"both text and numbers.*astype\(str\)"),
        (lambda: fitted({"x": [1, "a"]}).to_onnx(), r"both text and numbers.*astype\(str\)"),
        (lambda: fitted({"": [1, 2]}).to_onnx(), "needs a name"),
        (lambda: fitted({"x": [1, 2**53 + 1]}, categorical_features="x").to_onnx(), "Make it plain text"),
        (lambda: fitted({"x": ["a", "b\0"]}).to_sql(dialect="postgres"), "not valid text in postgres"),
        (lambda: fitted({"${x}": [1, 2]}).to_sql(dialect="spark"), "cannot be called"),
        (lambda: fitted({"a": [0, 0, 1], "A": [0, 1, 0]}, [0, 1, 2]).to_sql(), "cannot tell the columns"),
        (lambda: fitted({"x": range(300)}, np.arange(300) % 2).to_sql(), 'missing="learned" or max_depth=200'),
        (lambda: fitted({"x": ["a" * 10**6, "b"]}).to_sql(dialect="bigquery", proba=True), "bigquery takes 1,024,000"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_a_fix(export, message):
    with pytest.raises(gt.InputError, match=message):
        export()


def test_an_export_stops_at_its_limit_on_size(monkeypatch):
    monkeypatch.setattr(logic, "MAX_CHARACTERS", 500)
    with pytest.raises(gt.InputError, match="over 500 characters"):
        gt.ID3Classifier().fit(*penguins()).to_python()


def test_the_module_needs_only_the_standard_library(tmp_path):
    X, y = penguins()
    model = gt.C45Classifier().fit(X, y)
    (tmp_path / "scorer.py").write_text(model.to_python(), "utf-8")
    script = f"import csv, scorer; print(*map(scorer.predict, csv.DictReader(open({str(PENGUINS)!r}))))"
    run = subprocess.run([sys.executable, "-S", "-E", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split() == model.predict(X).tolist(), run.stderr


@pytest.mark.parametrize("form", ["sql", "python", "onnx"])
def test_the_command_checks_an_export(cli, form, tmp_path):
    table = gt.read_table(PENGUINS).assign(day=pd.date_range("2024-01-01", periods=344), code=np.arange(344) % 3)
    blanked(table, 0).to_csv("birds.csv", index=False)
    cli("fit", "birds.csv", "--target", "species", "--algorithm", "c45", "--categorical", "code", "-o", "model.json")
    outcome = cli("export", "model.json", "--to", form, "--check", "birds.csv", "-o", "exported")
    assert "none of 344 rows differs" in outcome.err
    assert (tmp_path / "exported").stat().st_size > 500


def test_the_command_reports_rows_that_differ(cli, monkeypatch, tmp_path):
    cli("fit", PENGUINS, "--target", "species", "--no-estimate", "-o", "model.json")
    monkeypatch.setattr(running, "run_sqlite", lambda *given, run=running.run_sqlite: [("Emu",), *run(*given)[1:]])
    outcome = cli("export", "model.json", "--to", "sql", "--check", PENGUINS, "-o", "query.sql", status=1)
    assert "Row 1 (line 2): Emu, but predict gives" in outcome.err
    assert "1 of 344 rows differ" in outcome.err
    assert not (tmp_path / "query.sql").exists()
    with pytest.raises(RuntimeError, match="Position 0: Emu, but predict gives Chinstrap"):
        gt.load("model.json").to_sql(check=gt.read_table(PENGUINS))
    query = cli("export", "model.json", "--to", "sql", "--column", "island=isle", "--dialect", "PostgreSQL").out
    assert '"isle"::text' in query
    assert "--dialect is for --to sql" in cli("export", "model.json", "--to", "svg", "--dialect", "spark", status=2).err
