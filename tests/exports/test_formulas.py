"""Every export, really run, gives the answers of a model tree and the ends of a prediction interval."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sklearn.base import clone
from support.engines import DuckDB, Postgres, SQLite, plain_columns
from support.hard_rows import blanked, hard_rows
from support.random_tables import random_table

import glasstree as gt
from glasstree.estimators.base import exporting
from glasstree.export import checking
from glasstree.export.onnx import graph as onnx_graph
from glasstree.export.sql.dialects import DIALECTS
from glasstree.tree.formulas import FormulaTerm, LinearModel, Link, TermKind

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

SMALL = {"pruning": None, "max_leaf_nodes": 4}
# By name: the estimator, and its number of classes, which is 0 for an amount.
FITS = {
    "amount": (gt.ModelTreeRegressor(**SMALL), 0),
    "poisson": (gt.ModelTreeRegressor(criterion="poisson", interval=0.8, **SMALL), 0),
    "two classes": (gt.ModelTreeClassifier(event=0, costs={(0, 1): 2}, **SMALL), 2),
    "three classes": (gt.ModelTreeClassifier(event=1, costs={(2, 1): 3}, **SMALL), 3),
    "one leaf": (gt.ModelTreeClassifier(max_leaf_nodes=1), 2),
    "cart": (gt.CARTRegressor(interval=0.9, **SMALL), 0),
    "shared": (gt.CARTRegressor(interval=0.9, missing="fractional", **SMALL), 0),
    "oblique": (gt.ObliqueRegressor(interval=0.9, **SMALL), 0),
}


@cache
def fitted(kind):
    estimator, n_classes = FITS[kind]
    X, y, _ = random_table(3, n_classes, n_rows=400)
    return clone(estimator).fit(X, y), X, y


def rows_for(model, X):
    """Hard rows, and rows that are far outside every range."""
    rows = hard_rows(model, X, 80)
    for name in X.select_dtypes(float):  # PostgreSQL refuses to multiply the floats next to 0
        rows[name] = rows[name].replace({5e-324: 1e-300, -5e-324: -1e-300})
    far = rows[:24].copy()
    for name in X.select_dtypes(float):
        far[name] = np.random.default_rng(len(name)).choice([-np.inf, -1.7e308, -50, 50, 1.7e308, np.inf], len(far))
    is_oblique = isinstance(model, gt.ObliqueRegressor)  # its sums would overflow
    return rows if is_oblique else pd.concat([rows, far], ignore_index=True)


def with_formulas(model, formulas):
    """The model, with a formula for each of its nodes."""
    core = model._fitted_model
    tree = replace(core.tree, formulas=np.array(formulas, object))
    return clone(model)._set_model(replace(core, trees=(tree,)))


def with_random_formulas(model, link, scale=1.0):
    """Each has some of every kind of term, which a fit does not promise."""
    random = np.random.default_rng(0)
    core = model._fitted_model
    formulas = []
    for _ in range(len(core.tree)):
        terms = []
        for position, column in enumerate(core.schema.columns):
            terms.append(FormulaTerm(TermKind.MISSING, position))
            terms += [FormulaTerm(TermKind.LEVEL, position, level=code) for code in range(len(column.levels))[-2:]]
            if column.kind == "number":
                low, fill, high = np.sort(random.normal(size=3).round(2)).tolist()
                value = FormulaTerm(TermKind.VALUE, position, low=low, high=high, fill=fill)
                terms += [value, value._replace(kind=TermKind.HINGE, knot=random.uniform(low, high))]
        kept = [term._replace(coefficient=scale * random.normal()) for term in terms if random.random() < 0.7]
        formulas.append(LinearModel(link, random.normal(), tuple(kept), event=core.task.event))
    return with_formulas(model, formulas)


@cache
def made_up(link, n_classes, missing, scale=1.0):
    X, y, _ = random_table(4, n_classes, n_rows=200)
    random = np.random.default_rng(0)
    X["it's */ odd"] = random.choice(np.array([f"{code} /*'\n" for code in range(20)], object), len(X))
    X["flag"] = random.choice([False, True], len(X))
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 60, len(X)), unit="D")
    model = gt.CARTClassifier(event=1) if n_classes else gt.CARTRegressor(interval=0.9)
    model.set_params(missing=missing, pruning=None, max_leaf_nodes=6).fit(X, y)
    rows = rows_for(model, X)
    rows["flag"] = blanked(pd.DataFrame({"flag": random.choice([False, True], len(rows))}, dtype=object), 0)["flag"]
    rows["day"] = blanked(X[["day"]].sample(len(rows), replace=True, random_state=0), 1)["day"].to_numpy()
    return with_random_formulas(model, link, scale), rows


def check_all(model, X):
    for export in (model.to_sql, model.to_python, model.to_onnx):
        export(check=X)


def run_expression(engine, model, X, **options):
    expression = model.to_sql(dialect=engine.dialect, expression=True, check=X, **options)
    _, rows = engine.fetch(f'SELECT {expression} FROM "my rows"', plain_columns(X))
    return [row[0] for row in rows]


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.mostly_slow
def test_fitted_models(engine, kind):
    model, X, _ = fitted(kind)
    engine.check(model, rows_for(model, X))


LINKS = [(Link.IDENTITY, 0), (Link.LOG, 0), (Link.LOGIT, 2), (Link.LOGIT, 3)]


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(("link", "n_classes"), LINKS)
@pytest.mark.mostly_slow("engine", "link")
def test_every_kind_of_term(engine, link, n_classes, missing):
    engine.check(*made_up(link, n_classes, missing))


@pytest.mark.parametrize(("link", "n_classes"), LINKS[1:])
@pytest.mark.mostly_slow
def test_a_huge_sum_does_not_overflow(engine, link, n_classes):
    model, X = made_up(link, n_classes, "learned", scale=500.0)
    answers = model.predict_proba(X) if n_classes else model.predict(X)
    assert 0 < answers[answers > 0].min() < 1e-300
    engine.check(model, X)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_even_odds_go_to_the_first_in_priority(engine, n_classes):
    X = pd.DataFrame({"x": np.arange(6.0)})
    for first in range(n_classes):
        model = gt.CARTClassifier(event=1, class_priority=[first], max_depth=0).fit(X, np.arange(6) % n_classes)
        model = with_formulas(model, [LinearModel(Link.LOGIT, -np.log(n_classes - 1), event=1)])
        assert set(model.predict(X)) == {first}
        engine.check(model, X)


@cache
def edited(kind, has_action):
    model, X, y = fitted(kind)
    draft = model.edit(X, y)
    first, second, *_ = draft.split(draft.leaves[0], "fine", at=[-0.5, 0.25])
    draft.name(first, "Thin file")
    draft.note(0, "As agreed.")
    draft.decide(second, y[0].item())
    if has_action:
        draft.decide(draft.leaves[-1], "refer")
    return draft.model, rows_for(draft.model, X)


@pytest.mark.parametrize("has_action", [False, True])
@pytest.mark.parametrize("kind", ["amount", "poisson", "two classes", "three classes", "cart", "shared"])
@pytest.mark.mostly_slow
def test_decisions_that_were_set_by_hand(engine, kind, has_action):
    engine.check(*edited(kind, has_action))


@pytest.mark.parametrize("kind", ["amount", "poisson", "three classes", "cart", "shared"])
def test_the_check_and_the_expressions_of_an_edited_tree(kind):
    model, X = edited(kind, True)
    check_all(model, X)
    assert model.to_sql().count("As agreed.") == 1
    for wanted in ("leaf", "leaf_name", "decision"):
        model.to_sql(expression=True, check=X, **{wanted: True})
    assert run_expression(SQLite(), model, X) == pytest.approx(model.predict(X), rel=1e-14)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(("link", "n_classes"), LINKS)
@pytest.mark.mostly_slow
def test_expressions(link, n_classes, missing):
    model, X = made_up(link, n_classes, missing)
    check_all(model, X)
    if n_classes:
        assert run_expression(SQLite(), model, X) == model.predict(X).tolist()
        found = [run_expression(SQLite(), model, X, proba=True, event=event) for event in range(n_classes)]
        assert np.transpose(found) == pytest.approx(model.predict_proba(X), abs=1e-15)
    else:
        found = [run_expression(DuckDB(), model, X, interval_end=end) for end in ("lower", "upper")]
        assert np.transpose(found) == pytest.approx(model.predict_interval(X), rel=1e-12)


def one_formula(*terms, intercept=5.0):
    X = pd.DataFrame({"hours": [1.0, 2.0], "region": ["north", "south"]})
    model = gt.CARTRegressor(max_depth=0).fit(X, [1, 2])
    return with_formulas(model, [LinearModel(Link.IDENTITY, intercept, terms)])


HOURS = FormulaTerm(TermKind.VALUE, 0, 1.5, low=0.0, high=30.0, fill=15.0)
BEND = HOURS._replace(kind=TermKind.HINGE, coefficient=-0.3, knot=20.0)


def test_a_formula_reads_as_it_is_printed():
    model = one_formula(HOURS, BEND, FormulaTerm(TermKind.LEVEL, 1, 2.0))
    assert model.to_sql(expression=True).splitlines() == [
        "(",
        "  5.0",
        "  + 1.5 * /* hours */ min(max(COALESCE(`hours`, 15.0), 0), 30)",
        "  - 0.3 * /* max(0, hours - 20) */ (min(max(COALESCE(`hours`, 15.0), 20), 30) - 20.0)",
        "  + 2.0 * /* [region = north] */ CASE WHEN `region` COLLATE BINARY = 'north' THEN 1 ELSE 0 END",
        ")",
    ]
    assert "- 0.3 * max(0, _clipped(x['hours'], 0.0, 30.0, if_missing=15.0) - 20.0)\n" in model.to_python()


@pytest.mark.parametrize("column_type", ["smallint", "bigint", "numeric(6, 1)", "real"])
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres"])
def test_the_arithmetic_is_in_float64_for_any_type_of_column(request, dialect, column_type):
    engines = {"sqlite": SQLite, "duckdb": DuckDB, "postgres": lambda: Postgres(request.getfixturevalue("postgres"))}
    model = one_formula(HOURS._replace(coefficient=1e9, fill=7.123456789), BEND, intercept=0.1)
    X = pd.DataFrame({"hours": [-32000, 3, None, 27, 32000], "region": "north"})
    typed = f'SELECT CAST(hours AS {column_type}) AS hours FROM "my rows"'
    query = f"SELECT {model.to_sql(dialect=dialect, expression=True)} FROM ({typed}) AS typed"
    _, rows = engines[dialect]().fetch(query, {"hours": [-32000, 3, None, 27, 32000]})
    assert [row[0] for row in rows] == model.predict(X).tolist()


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_a_bushy_tree_stays_within_the_limits_on_nesting(missing):
    X = pd.DataFrame({"x": np.arange(128.0), "echo": np.arange(128.0)})
    model = gt.CARTClassifier(pruning=None, missing=missing, event=1)
    # The tree of a regressor is balanced.
    tree = gt.CARTRegressor(pruning=None, missing=missing).fit(X, X["x"])._fitted_model.tree
    core = model.fit(X, np.arange(128) % 2)._fitted_model
    halves = np.full((len(tree), 2), 0.5)
    model._set_model(replace(core, trees=(replace(tree, values=halves, counts=halves),)))
    model = with_random_formulas(model, Link.LOGIT, scale=500.0)
    for expression in (False, True):
        model.to_sql(expression=expression, check=blanked(X[::9], 0, 0.4))
    words = model.to_sql(dialect="sqlserver", expression=True).split()
    depths = np.cumsum([word.endswith("CASE") - (word.rstrip("),") == "END") for word in words])
    assert depths[-1] == 0
    assert depths.max() < 10  # a COALESCE counts as one more


@pytest.mark.parametrize("dialect", ["mysql", "sqlserver", "bigquery", "snowflake", "spark"])
def test_other_dialects_parse(dialect):
    for link, n_classes in LINKS[1::2]:
        model, _ = made_up(link, n_classes, "learned", scale=500.0)
        text = model.to_sql(dialect=dialect, columns={"it's */ odd": "odd"})
        query = sqlglot.parse_one(text, "tsql" if dialect == "sqlserver" else dialect)
        assert {column.name for column in query.find_all(sqlglot.exp.Column)} >= {"fine", "odd", "flag", "day"}
        assert len(list(query.find_all(sqlglot.exp.Exp))) == model.get_n_leaves()


def test_sql_servers_way_of_clipping_gives_the_same(monkeypatch):
    monkeypatch.setitem(DIALECTS, "sqlite", replace(DIALECTS["sqlite"], clipped=DIALECTS["sqlserver"].clipped))
    SQLite().check(*made_up(Link.LOG, 0, "learned", scale=500.0))


def spoiled(model, what):
    """The model with an error of about 1e-12, which is far more than rounding."""
    tree = model.tree
    if what == "predict_interval":
        return replace(model, trees=(replace(tree, interval_offsets=tree.interval_offsets + 1e-12),))
    formulas = [replace(formula, intercept=formula.intercept + 1e-12) for formula in tree.formulas]
    return replace(model, trees=(replace(tree, formulas=np.array(formulas, object)),))


@pytest.mark.parametrize("form", ["sql", "python", "onnx"])
@pytest.mark.parametrize(
    ("kind", "method"), [("amount", "predict"), ("three classes", "predict_proba"), ("cart", "predict_interval")]
)
def test_the_check_finds_a_small_error(monkeypatch, form, kind, method):
    writers = {"sql": (checking, "sql_text"), "python": (exporting, "python_text"), "onnx": (onnx_graph, "onnx_model")}
    write = getattr(*writers[form])
    monkeypatch.setattr(*writers[form], lambda model, options: write(spoiled(model, method), options))
    model, X, _ = fitted(kind)
    with pytest.raises(RuntimeError, match=f"but {method} gives"):
        model.export(form, check=X)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("amount", {"interval_end": "lower"}, "Fit it with interval=0.9"),
        ("cart", {"interval_end": "uper"}, "Did you mean 'upper'"),
        ("cart", {"interval_end": "upper", "leaf": True}, "An expression gives one value"),
    ],
)
def test_an_end_that_cannot_be_given_is_refused(kind, options, message):
    with pytest.raises(gt.InputError, match=message):
        fitted(kind)[0].to_sql(expression=True, **options)


def test_the_command_writes_and_checks_one_end(cli):
    model, X, _ = fitted("poisson")
    model.save("model.json")
    X.to_csv("rows.csv", index=False)
    outcome = cli(
        "export", "model.json", "--to", "sql", "--expression", "--interval-end", "upper", "--check", "rows.csv"
    )
    assert "none of 400 rows differs" in outcome.err
    _, rows = SQLite().fetch(f'SELECT {outcome.out} FROM "my rows"', plain_columns(X))
    assert [row[0] for row in rows] == pytest.approx(model.predict_interval(X)[:, 1], rel=1e-14)
