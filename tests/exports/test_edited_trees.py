"""Every export of a tree that was edited by hand, really run, gives the model's own answers."""

import datetime as dt
import re

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp
from support.engines import ONNX, DuckDB, Postgres, Python, SQLite, plain_columns
from support.random_edits import KINDS, edited

import glasstree as gt
from glasstree.estimators.base import exporting
from glasstree.export.sql.dialects import DIALECTS
from glasstree.tree.layout import INTERVALS, THRESHOLD

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.GlasstreeWarning")

each_mode = pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
PARSERS = {dialect: "tsql" if dialect == "sqlserver" else dialect for dialect in DIALECTS}
TRICKS = [
    "*/ 1 /*", "/* open", "*/*/", "**//", "ends in *", "/", "'; DROP TABLE x; --", "it's", '"""', "x\\", "\\'", "\\! a",
    "a\nraise SystemExit", "a\rb", "\nGO\n.", "${x} $(y) $$", "{{ 7 * 7 }}", "%s ?", "]`", "a\u2028b", "高风险", "NULL",
]  # fmt: skip


def rows_on_cuts(model, X, n_rows=300):
    """Each value is one of the table's, on a cut, just beside one, missing, or a new category."""
    random = np.random.default_rng(0)
    tree = model._fitted_model.tree
    columns = {}
    for position, name in enumerate(X):
        hard = [None]
        if X[name].dtype == float:
            tests = tree.nodes[tree.nodes["column"] == position]
            cuts = [cut for test in tests[tests["kind"] == INTERVALS] for cut in tree.cuts_of(test)]
            cuts += [cut for cut in tests["threshold"][tests["kind"] == THRESHOLD] if np.isfinite(cut)]
            hard = [None] * (len(cuts) + 1) + [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf)]
        elif X[name].dtype.kind != "M":
            hard.append("new")
        usual = random.choice(X[name].astype(object), n_rows)
        values = np.where(random.random(n_rows) < 0.4, random.choice(np.array(hard, object), n_rows), usual)
        columns[name] = pd.Series(values, dtype=X[name].dtype if X[name].dtype.kind in "fM" else object)
    return pd.DataFrame(columns)


def run_expression(engine, model, X, **options):
    expression = model.to_sql(dialect=engine.dialect, expression=True, check=X, **options)
    _, rows = engine.fetch(f'SELECT {expression} FROM "my rows"', plain_columns(X))
    return [row[0] for row in rows]


RANDOM_CASES = [(kind, seed) for number, kind in enumerate(KINDS) for seed in (number, number + 15)]
RANDOM_CASES += [pytest.param(kind, seed, marks=pytest.mark.slow) for kind in KINDS for seed in range(50, 58)]


@pytest.mark.parametrize(("kind", "seed"), RANDOM_CASES)
def test_random_edits_in_sqlite_and_python(kind, seed):
    model, rows = edited(kind, seed)
    X = rows_on_cuts(model, rows.X)
    SQLite().check(model, X)
    Python().check(model, X)
    for export in (model.to_sql, model.to_python, model.to_onnx):
        export(check=X)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.mostly_slow("engine", "kind", kind=["surrogates", "c45", "shared amount"])
def test_random_edits_in_each_engine(engine, kind):
    model, rows = edited(kind, 4)
    engine.check(model, rows_on_cuts(model, rows.X))


@pytest.mark.parametrize("kind", ["cart", "id3", "c45", "amount", "shared amount"])
def test_each_expression(kind):
    model, rows = edited(kind, 6)
    X = rows_on_cuts(model, rows.X, 150)
    leaves = model.apply(X).tolist()
    names = [model._fitted_model.tree.annotation(leaf).name for leaf in leaves]
    assert run_expression(SQLite(), model, X) == pytest.approx(model.predict(X), rel=1e-13)
    assert run_expression(SQLite(), model, X, leaf=True) == leaves
    assert run_expression(SQLite(), model, X, leaf_name=True) == names
    decisions = [(decision,) for decision in run_expression(SQLite(), model, X, decision=True)]
    SQLite().check_decisions(model, X, decisions, blends=False)
    if hasattr(model, "classes_"):
        assert run_expression(SQLite(), model, X, proba=True, event=1) == pytest.approx(model.predict_proba(X)[:, 1])


def moments(start, step):
    return [start + number * step for number in range(7)]


MICROSECOND = dt.timedelta(microseconds=1)
VALUES = {
    "number": [-np.inf, -1.5, 0.0, 0.1, 0.1 + 2**-56, 1e22, np.inf],
    "date": [*moments(dt.date(2024, 2, 27), dt.timedelta(1))[:5], dt.date(9999, 12, 30), dt.date(9999, 12, 31)],
    "datetime": moments(dt.datetime(2024, 2, 28, 23, 59, 59, 999_997), MICROSECOND),
    "zoned": moments(dt.datetime(1969, 12, 31, 23, 59, 59, 999_997, dt.UTC), MICROSECOND),
    "time": [*(dt.time(9, 30, 0, number) for number in range(6)), dt.time.max],
    "duration": moments(-3 * MICROSECOND, MICROSECOND),
    "ordered": pd.Categorical(list("gfedcba"), list("gfedcba"), ordered=True),
}


@pytest.mark.parametrize("missing", [None, 0, 1, 3, "own"])
@pytest.mark.mostly_slow
def test_intervals_of_each_kind_of_column(engine, missing):
    for kind, values in VALUES.items():
        X = pd.DataFrame({"x": pd.Series(values).reindex(range(8))})
        draft = gt.CARTRegressor(missing="fractional").edit(X, np.arange(8) ** 1.5)
        last_cut = values[6 if kind in ("date", "time") else 5]  # no literal can spell the value after these
        branches = draft.split(0, "x", at=[values[1], values[3], last_cut], missing=missing)
        draft.split(branches[0], "x", at=[values[2], values[4]])  # it contradicts the split above
        draft.split(branches[1], "x", at=values[2], missing="own")
        engine.check(draft.model, X)


@each_mode
@pytest.mark.mostly_slow
def test_hundreds_of_intervals(engine, missing):
    X = pd.DataFrame({"x": np.arange(260.0), "echo": np.arange(260.0) // 3})
    draft = gt.CARTRegressor(missing=missing).edit(X, np.arange(260) // 2 % 2 * 3.0)
    draft.split(0, "x", at=list(range(1, 259, 2)))
    draft.split(draft.leaves[5], "x", at=10)
    engine.check(draft.model, pd.concat([X, X.assign(x=np.nan)[::40]]))


@each_mode
@pytest.mark.mostly_slow
def test_groups_with_a_branch_of_missing_values_and_a_category_without_rows(engine, missing):
    towns = [f"t{number}" for number in range(40)]
    X = pd.DataFrame({"town": [*towns, None], "x": np.arange(41.0)})
    columns = {"town": [*towns, "planned"], "x": "number"}
    draft = gt.CARTRegressor(missing=missing).edit(X, np.arange(41) ** 1.5, columns=columns)
    planned, rest, unknown = draft.split(0, "town", groups=[["planned"]], missing="own")
    draft.split(planned, "x", at=[3, 5])
    draft.split(rest, "town", groups=[[town] for town in towns[:20]], missing="own")
    draft.split(unknown, "town", groups=[towns[:2], towns[2:]])
    draft.name(draft.leaves[0], "No rows yet")
    engine.check(draft.model, pd.concat([X, X[:6].assign(town="planned"), X[:2].assign(town="new", x=np.nan)]))


@pytest.fixture(scope="module")
def tenths():
    """As float32s, the cuts 0.1, 0.3 and 0.6 all widen to more than themselves."""
    return pd.DataFrame({"x": np.arange(10) / 10})


def cut_at_tenths(X):
    draft = gt.CARTRegressor().edit(X, np.arange(10.0))
    draft.split(0, "x", at=[0.1, 0.3, 0.6], missing=1)
    return draft.model


def test_ties_at_the_cuts_of_a_model_of_float32(engine, tenths):
    narrow = tenths.astype(np.float32)
    model = cut_at_tenths(narrow)
    assert model.apply(narrow).tolist() == [1, 1, 2, 2, 3, 3, 3, 4, 4, 4]
    engine.check(model, narrow)


def test_ties_at_the_cuts_in_a_table_of_float32(postgres, tenths):
    model = cut_at_tenths(tenths)
    leaves = model.apply(tenths).tolist()
    for engine in (DuckDB(), Postgres(postgres)):
        expression = model.to_sql(dialect=engine.dialect, expression=True, leaf=True)
        query = f'SELECT {expression} FROM (SELECT x::real AS x FROM "my rows") AS narrow'
        assert [leaf for (leaf,) in engine.fetch(query, plain_columns(tenths))[1]] == leaves
    module = {}
    exec(model.to_python(), module)
    assert [module["apply"]({"x": np.float32(value)}) for value in tenths["x"]] == leaves


@pytest.mark.parametrize("with_action", [False, True])
@pytest.mark.parametrize("y", [["a", "a", "a", "b"], [0, 0, 1, 2], [True, True, True, False], [1.5, 2.5, 3.5, 9.0]])
@pytest.mark.mostly_slow("engine", "y")
def test_a_shared_row_takes_the_decision_of_its_main_leaf(engine, y, with_action):
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0]})
    draft = (gt.CARTRegressor if y[0] == 1.5 else gt.CARTClassifier)(missing="fractional").edit(X, y)
    low, high = draft.split(0, "x", at=3)
    draft.decide(low, y[-1])
    draft.decide(high, "refer" if with_action else None)
    rows = pd.DataFrame({"x": [np.nan, 3.0, 4.0]})
    assert draft.model.predict(rows).tolist() == [y[-1]] * 3
    engine.check(draft.model, rows)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("learner", [gt.CARTClassifier, gt.CARTRegressor])
@pytest.mark.mostly_slow("missing", "learner")
def test_several_targets_have_a_decision_each(engine, learner, missing):
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0, np.nan]})
    draft = learner(missing=missing).edit(X, np.array([[0, 5], [1, 5], [2, 6], [2, 7], [0, 5]]))
    _, middle, high = draft.split(0, "x", at=[2, 3])
    draft.decide(high, "refer")
    draft.name(middle, "Middle")
    engine.check(draft.model, X)
    for export in (draft.model.to_sql, draft.model.to_python, draft.model.to_onnx):
        export(check=X)


@pytest.mark.parametrize("decision", ["refer", 7.0])
def test_a_root_alone_with_a_name_and_a_decision(engine, decision):
    X = pd.DataFrame({"x": [1.0, 2.0]})
    draft = gt.CARTRegressor().edit(X, [1.0, 2.0])
    draft.name(0, "All")
    draft.decide(0, decision)
    engine.check(draft.model, X)


def with_texts(texts, missing):
    X = pd.DataFrame({"x": np.arange(float(len(texts)))})
    draft = gt.CARTClassifier(missing=missing).edit(X, np.arange(len(X)) % 2)
    for leaf, text in zip(draft.split(0, "x", at=X["x"].tolist()[:-1]), texts, strict=True):
        draft.name(leaf, text)
        draft.decide(leaf, text)
        draft.note(leaf, text)
    draft.note(0, " ".join(texts))
    return draft.model, X


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_odd_names_decisions_and_notes_stay_text(engine, missing):
    engine.check(*with_texts(TRICKS, missing))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_no_note_changes_the_query_in_any_dialect(dialect, missing):
    def query(notes):
        draft = with_texts(["a", "b"], missing)[0].edit(pd.DataFrame({"x": [0.0, 1.0]}), [0, 1])
        draft.note(0, "".join(notes))
        draft.note(draft.leaves[0], " ".join(notes))
        return draft.model.to_sql(dialect=dialect, proba=True)

    tricky = query([*TRICKS, "\x00"])
    (parsed,) = sqlglot.parse(tricky, PARSERS[dialect])
    assert isinstance(parsed, exp.Select)
    assert parsed.sql(comments=False) == sqlglot.parse_one(query(["plain"]), PARSERS[dialect]).sql(comments=False)
    assert "DROP TABLE" in tricky
    assert not re.search(r"\\|\$[{($]|\x00|^GO", tricky, re.MULTILINE)  # clients obey these even in a comment


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses(dialect):
    for kind in ("surrogates", "shared amount"):
        model, _ = edited(kind, 4)
        query = sqlglot.parse_one(model.to_sql(dialect=dialect), PARSERS[dialect])
        assert query.named_selects[:3] == ["prediction", "leaf_name", "decision"]


def test_no_more_cases_are_nested_than_sql_server_allows():
    X = pd.DataFrame({"x": np.arange(128.0)})
    draft = gt.CARTClassifier(pruning=None, missing="fractional").edit(X, np.arange(128) % 2)
    for step in (64, 32, 16, 8, 4, 2, 1):
        for number, leaf in enumerate(draft.leaves):
            draft.split(leaf, "x", at=(2 * number + 1) * step - 0.7)
    draft.decide(draft.leaves[0], "refer")
    text = draft.model.to_sql(dialect="sqlserver", expression=True, decision=True)
    depths = np.cumsum([1 if word == "CASE" else -1 for word in re.findall(r"\b(?:CASE|END)\b", text)])
    assert depths[-1] == 0
    assert 5 <= depths.max() <= 9  # an IIF in a condition counts as the tenth


@pytest.fixture
def bands():
    X = pd.DataFrame({"income": [10.0, 20.0, 30.0, np.nan]})
    draft = gt.CARTClassifier().edit(X, ["good", "good", "good", "bad"])
    low, _, high, unknown = draft.split(0, "income", at=[10, 20], missing="own")
    draft.note(0, "By policy.")
    draft.decide(low, "bad")
    draft.name(high, "Prime")
    draft.decide(unknown, "refer")
    return draft.model, X


def test_a_split_with_many_branches_is_one_chain(bands):
    model, _ = bands
    assert model.to_sql(expression=True).splitlines() == [
        "/* This tree was edited by hand. */",
        "CASE",
        '  /* Split by hand: "income". Note: By policy. */',
        "  WHEN `income` <= 10 THEN 'bad' /* Decided by hand: \"bad\". */",
        "  WHEN `income` > 10 AND `income` <= 20 THEN 'good'",
        "  WHEN `income` > 20 THEN 'good' /* Name: \"Prime\". */",
        "  ELSE 'bad' /* Decided by hand: \"refer\". */",
        "END",
    ]
    assert model.to_sql().count("By policy.") == 1
    source = model.to_python()
    assert "This tree was edited by hand." in source
    assert '    # Split by hand: "income". Note: By policy.\n' in source
    assert "        return 1  # 'bad', rows: 1\n    if 10.0 < x['income'] <= 20.0:\n" in source
    assert model.to_onnx().doc_string == "This tree was edited by hand."


def test_a_split_by_hand_is_marked_even_if_it_changes_no_prediction():
    draft = gt.CARTClassifier().edit([[1], [2], [3]], ["a", "a", "a"])
    draft.split(0, "x0", at=2)
    assert "Split by hand" in draft.model.to_sql()


def test_a_sum_over_leaves_has_its_comments_above_it_in_english():
    model, _ = with_texts(["Low", "High"], "fractional")
    query = model.to_sql()
    assert '/* Node 2 [x > 0]. Name: "High". Decided by hand: "High". Note: High */\nSELECT' in query
    shared, _ = edited("id3", 6)
    english = shared.to_sql()
    with gt.language.using_language("zh"):
        assert shared.to_sql() == english


def test_a_refreshed_tree_is_not_called_edited():
    model = gt.CARTRegressor(pruning=None).fit([[0], [1]], [2.0, 4.0])
    assert model.refresh([[0], [1]], [2.0, 4.0]).to_sql() == model.to_sql()


def test_any_model_can_give_a_decision():
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0]})
    model = gt.C50Classifier(rules=True).fit(X, ["a", "b", "c"])
    names, rows = SQLite().fetch(model.to_sql("my rows", decision=True, check=X), plain_columns(X))
    assert names[:2] == ["prediction", "decision"]
    assert [row[1] for row in rows] == run_expression(SQLite(), model, X, decision=True) == model.predict(X).tolist()


@pytest.mark.parametrize("engine", [SQLite(), DuckDB()])
def test_a_table_that_was_scored_before(engine):
    model, X = with_texts(["a", "b"], "fractional")
    scored = X.assign(leaf=99, leaf_share=9.0, decision="old")
    _, rows = engine.fetch(model.to_sql("my rows", engine.dialect), plain_columns(scored))
    assert [row[1:3] for row in rows] == [("a", "a"), ("b", "b")]


@pytest.mark.parametrize(("old", "method"), [("'Prime'", "leaf_name"), ("'refer'", "predict_decision")])
def test_the_check_finds_a_wrong_name_or_decision(monkeypatch, bands, old, method):
    model, X = bands
    for name in ("python_text", "sql_text"):
        write = getattr(exporting, name)
        monkeypatch.setattr(exporting, name, lambda *given, write=write: write(*given).replace(old, "'other'"))
    message = f"other, but {method} gives .*\n.*1 of 4 rows"
    with pytest.raises(RuntimeError, match=message):
        model.to_python(check=X)
    with pytest.raises(RuntimeError, match=message):
        model.to_sql(check=X, expression=True, leaf_name=method == "leaf_name", decision=method != "leaf_name")


def test_what_is_refused(bands):
    model, X = bands
    with pytest.raises(gt.InputError, match="only one of"):
        model.to_sql(expression=True, decision=True, leaf=True)
    with pytest.raises(gt.InputError, match="No leaf of this model has a name"):
        gt.ID3Classifier().fit(X, [0, 0, 1, 1]).to_sql(expression=True, leaf_name=True)
    with_nul, X = with_texts(["a\x00b", "c"], "learned")
    SQLite().check(with_nul, X)
    with pytest.raises(gt.InputError, match="not valid text in postgres"):
        with_nul.to_sql(dialect="postgres")
    with pytest.raises(gt.InputError, match="another name or decision"):
        ONNX().check(with_nul, X)
