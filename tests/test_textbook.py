"""The worked examples of Li's Statistical Learning Methods, Zhou's Machine Learning, and Quinlan (1986)."""

import json
import re
from functools import partial
from itertools import pairwise, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import engines
from support.examples import textbook
from support.notation import leaves, nodes, outline, parse, shape

import glasstree as gt
from glasstree import measures
from glasstree.pruning import CostComplexity, EntropyLoss, ReducedError

near = partial(pytest.approx, abs=1e-4)


each_book = pytest.mark.parametrize("book", ["zhou", "li"])


def id3(X, y, **options):
    return gt.ID3Classifier(textbook="zhou", **options).fit(X, y)


def cart(X, y, pruning=None):
    return gt.CARTClassifier(textbook="li", pruning=pruning).fit(X, y)


def assert_tree(model, notation, binary=False):
    """The order of the branches counts too, which it does not when dicts are compared."""
    assert repr(shape(model.root_, binary)) == repr(parse(notation))


def by_column(measure, X, y):
    return [measure(measures.split_counts(X[column], y)) for column in X]


def binary_ginis(column, y):
    return {value: measures.gini_index(measures.split_counts(column == value, y)) for value in column.unique()}


def midpoints(column):
    return [(low + high) / 2 for low, high in pairwise(sorted(set(column)))]


def test_bare_class_counts():
    assert measures.entropy([[6, 0], [5, 1], [4, 2], [3, 3]]) == near([0, 0.6500, 0.9183, 1])
    assert measures.entropy([1, 1, 1, 1]) == 2
    assert measures.gain([[2, 1], [3, 4]]) == near(0.0349)


def test_watermelon_measures():
    X, y = textbook("watermelon-2.0")
    assert (measures.entropy(y.value_counts()), measures.gini(y.value_counts())) == near((0.9975, 0.4983))
    colours = measures.split_counts(X["色泽"], y).loc[["青绿", "乌黑", "浅白"]]
    assert measures.entropy(colours) == near([1, 0.9183, 0.7219])
    assert by_column(measures.gain, X, y) == near([0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060])
    assert by_column(measures.split_info, X, y) == near([1.5799, 1.4021, 1.3328, 1.4466, 1.5486, 0.8740])
    assert by_column(measures.gain_ratio, X, y) == near([0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069])
    assert by_column(measures.gini_index, X, y) == near([0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941])
    best_binary = [min(binary_ginis(X[column], y).values()) for column in X]
    assert best_binary == near([0.4373, 0.4392, 0.4392, 0.2859, 0.3620, 0.4941])
    clear = X["纹理"] == "清晰"
    assert by_column(measures.gain, X[clear], y[clear]) == near([0.0431, 0.4581, 0.3309, 0, 0.4581, 0.4581])
    numbers = measures.split_counts(range(17), y)
    assert (measures.gain(numbers), measures.split_info(numbers), measures.gain_ratio(numbers)) == near(
        (0.9975, 4.0875, 0.2440)
    )


@pytest.mark.parametrize(
    ("name", "entropy", "gains", "ratios"),
    [
        ("loan", 0.9710, [0.0830, 0.3237, 0.4200, 0.3630], [0.0524, 0.3524, 0.4325, 0.2319]),
        ("basketball", 0.9852, [0.0202, 0.1281, 0.0202, 0.0202], [0.0130, 0.0929, 0.0205, 0.0205]),
        ("play-tennis", 0.9403, [0.2467, 0.0292, 0.1518, 0.0481], [0.1564, 0.0188, 0.1518, 0.0488]),
    ],
)
def test_root_measures(name, entropy, gains, ratios):
    X, y = textbook(name)
    assert id3(X, y).root_.impurity == near(entropy)
    assert by_column(measures.gain, X, y) == near(gains)
    assert by_column(measures.gain_ratio, X, y) == near(ratios)


def test_loan_and_basketball_below_the_root():
    X, y = textbook("loan")
    renting = X["有自己的房子"] == "否"
    assert by_column(measures.gain, X[renting], y[renting]) == near([0.2516, 0.9183, 0, 0.4739])
    assert binary_ginis(X["年龄"], y) == near({"青年": 0.44, "中年": 0.48, "老年": 0.44})
    assert (binary_ginis(X["有工作"], y)["是"], binary_ginis(X["有自己的房子"], y)["是"]) == near((0.32, 0.2667))
    assert binary_ginis(X["信贷情况"], y) == near({"非常好": 0.3636, "好": 0.4741, "一般": 0.32})
    assert [node.feature for node in nodes(cart(X, y)) if node.feature] == ["有自己的房子", "有工作"]
    X, y = textbook("basketball")
    hot = X["温度"] == "高"
    assert by_column(measures.gain, X[hot], y[hot]) == near([1, 0, 1, 0.3113])


LOAN = "有自己的房子{否: 有工作{否: 否, 是: 是}, 是: 是}"
TENNIS = "Outlook{Sunny: Humidity{High: No, Normal: Yes}, Overcast: Yes, Rain: Wind{Weak: Yes, Strong: No}}"
ID3_TREES = {
    "watermelon-2.0": """纹理{清晰: 根蒂{蜷缩: 是, 稍蜷: 色泽{青绿: 是, 乌黑: 触感{硬滑: 是, 软粘: 否}, 浅白: 是*},
        硬挺: 否}, 稍糊: 触感{硬滑: 否, 软粘: 是}, 模糊: 否}""",
    "loan": LOAN,
    "basketball": "温度{高: 天气{晴天: 否, 阴天: 是, 小雨: 是}, 低: 否, 中: 天气{晴天: 是, 阴天: 否, 小雨: 否*}}",
    "play-tennis": TENNIS,
    "watermelon-3.0": "纹理{清晰: 密度≤0.3815{Y: 否, N: 是}, 稍糊: 触感{硬滑: 否, 软粘: 是}, 模糊: 否}",
    "watermelon-2.0-missing": """纹理{清晰: 根蒂{蜷缩: 是, 稍蜷: 色泽{乌黑: 触感{硬滑: 是, 软粘: 否}, 青绿: 是,
        浅白: 是*}, 硬挺: 否}, 稍糊: 敲声{浊响: 脐部{凹陷: 否, 稍凹: 是, 平坦: 是*}, 沉闷: 否, 清脆: 否},
        模糊: 色泽{乌黑: 是, 青绿: 否, 浅白: 否}}""",
}
C45_TREES = {
    "watermelon-2.0": """纹理{清晰: 触感{硬滑: 是, 软粘: 色泽{青绿: 根蒂{蜷缩: 是*, 稍蜷: 是, 硬挺: 否}, 乌黑: 否,
        浅白: 否*}}, 稍糊: 触感{硬滑: 否, 软粘: 是}, 模糊: 否}""",
    "loan": LOAN,
    "basketball": "温度{高: 湿度{中: 否, 高: 是}, 低: 否, 中: 天气{晴天: 是, 阴天: 否, 小雨: 否*}}",
    "play-tennis": TENNIS,
    "watermelon-3.0": """含糖率≤0.126{Y: 否, N: 密度≤0.3815{Y: 否, N: 纹理{清晰: 是,
        稍糊: 脐部{凹陷: 否, 稍凹: 是, 平坦: 否*}, 模糊: 是*}}}""",
}


def as_in(book, notation):
    """Li's trees lack the empty branches."""
    return re.sub(r"\w+: \w\*", "", notation) if book == "li" else notation


@each_book
@pytest.mark.parametrize("name", ID3_TREES)
def test_id3_trees(name, book):
    assert_tree(gt.ID3Classifier(textbook=book).fit(*textbook(name)), as_in(book, ID3_TREES[name]))


@each_book
@pytest.mark.parametrize("name", C45_TREES)
def test_c45_trees(name, book):
    assert_tree(gt.C45Classifier(textbook=book).fit(*textbook(name)), as_in(book, C45_TREES[name]))


@pytest.mark.parametrize(
    ("model", "trees"),
    [
        (gt.ID3Classifier(), ID3_TREES),
        (gt.ID3Classifier(criterion="gain_ratio"), C45_TREES),
        (gt.C45Classifier(variant="textbook", pruning=None), C45_TREES),
    ],
    ids=["id3", "gain ratio", "c45"],
)
def test_the_same_trees_by_separate_parameters(model, trees):
    for name, notation in trees.items():
        X, y = textbook(name)
        fitted = clone(model).set_params(class_priority=list(y.unique())).fit(X, y)
        assert shape(fitted.root_) == parse(notation)


def test_only_zhous_c45_asks_for_the_average_gain():
    X = pd.DataFrame({"rare": list("baaaaaaa"), "even": list("ppqqrrss")})
    y = [1, 1, 1, 0, 0, 0, 0, 0]
    roots = [gt.C45Classifier(textbook=book).fit(X, y).root_.feature for book in ("zhou", "li")]
    assert roots == ["even", "rare"]


def test_zhous_cart_is_multiway():
    X, y = textbook("watermelon-2.0")
    model = gt.CARTClassifier(textbook="zhou").fit(X, y)
    assert model.candidates(X, y)["gini"].tolist() == near([0.4275, 0.4223, 0.4235, 0.2771, 0.3445, 0.4941])
    assert_tree(model, ID3_TREES["watermelon-2.0"])
    with pytest.raises(gt.InputError, match="only two-way splits"):
        model.set_params(criterion="twoing").fit(X, y)


def test_watermelon_cart_tree():
    # Where two values are left, either names the same split. The book takes the one seen first.
    X, y = textbook("watermelon-2.0")
    notation = """纹理=清晰{Y: 触感=硬滑{Y: 是, N: 色泽=青绿{Y: 根蒂=稍蜷{Y: 是, N: 否}, N: 否}},
        N: 色泽=乌黑{Y: 敲声=浊响{Y: 是, N: 否}, N: 否}}"""
    assert_tree(cart(X, y), notation, binary=True)
    declared = X.apply(lambda column: pd.Categorical(column, column.unique()))
    singly = gt.CARTClassifier(categorical_split="one_vs_rest", pruning=None).fit(declared, y)
    assert_tree(singly, notation, binary=True)
    by_subsets = gt.CARTClassifier(pruning=None).fit(X, y)
    assert pd.crosstab(by_subsets.apply(X), cart(X, y).apply(X)).astype(bool).to_numpy().sum() == 7


@pytest.mark.parametrize(
    ("column", "ends", "threshold", "gain", "ratio"),
    [("密度", (0.244, 0.7465), 0.3815, 0.2624, 0.3334), ("含糖率", (0.0495, 0.418), 0.126, 0.3493, 0.3997)],
)
def test_continuous_thresholds(column, ends, threshold, gain, ratio):
    X, y = textbook("watermelon-3.0")
    tried = midpoints(X[column])
    assert (len(tried), tried[0], tried[-1]) == near((16, *ends))
    assert id3(X[[column]], y).root_.threshold == threshold
    split = measures.split_counts(X[column] <= threshold, y)
    assert (measures.gain(split), measures.gain_ratio(split)) == near((gain, ratio))


def test_numeric_columns_are_reused():
    X, y = textbook("watermelon-3.0")
    X = X[["密度", "含糖率"]]
    assert shape(id3(X, y).root_) == parse(
        "含糖率≤0.126{Y: 否, N: 密度≤0.3815{Y: 否, N: 含糖率≤0.2045{Y: 密度≤0.56{Y: 是, N: 否}, N: 是}}}"
    )
    assert shape(cart(X, y).root_) == parse(
        "含糖率≤0.2045{Y: 密度≤0.537{Y: 密度≤0.412{Y: 否, N: 是}, N: 否}, N: 密度≤0.3815{Y: 否, N: 是}}"
    )


def test_missing_values():
    X, y = textbook("watermelon-2.0-missing")

    def gains(weights):
        splits = {column: measures.split_counts(X[column], y, weights) for column in X}
        return [measures.gain(splits[column], weights[X[column].isna()].sum()) for column in X]

    colour = measures.split_counts(X["色泽"], y)
    assert (colour.to_numpy().sum(), measures.entropy(colour.sum()), measures.gain(colour)) == near((14, 0.9852, 0.306))
    assert gains(np.ones(17)) == near([0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057])
    model = id3(X, y)
    branches = {child.categories[0]: child for child in model.root_.children}
    reached = model.decision_path(X).toarray()
    for texture, share, weight, expected in [
        ("清晰", 7 / 15, 7.9333, [0.0071, 0.3878, 0.2186, 0, 0.2972, 0.3477]),
        ("稍糊", 5 / 15, 5.6667, [0.3051, 0.0408, 0.3814, 0, 0.2160, 0.2971]),
        ("模糊", 3 / 15, 3.4000, [0.3228, 0.3228, 0.0627, 0, 0.3228, 0.0627]),
    ]:
        weights = reached[:, branches[texture].id]
        assert (weights[7], weights[9], branches[texture].weight) == near((share, share, weight))
        assert gains(weights) == near(expected)
    assert model.get_n_leaves() == 14
    assert cart(X, y).decision_path(X).data.min() < 1
    assert min(leaf.weight for leaf in leaves(model) if leaf.weight) == near(0.2)


def test_gain_ratio_with_a_missing_cell():
    X, y = textbook("basketball-missing")
    split = measures.split_counts(X["温度"], y)
    assert (measures.entropy(split.sum()), measures.gain(split), measures.gain(split, 1)) == near((1, 0.2075, 0.1779))
    assert (measures.split_info(split), measures.gain_ratio(split, 1)) == near((1.4591, 0.1219))
    assert gt.C45Classifier(textbook="zhou").fit(X, y).candidates(X, y).loc["温度", "gain_ratio"] == near(0.1219)
    assert measures.split_info(split, 1) == near(1.8424)
    assert measures.gain_ratio(split, 1, missing_as_branch=True) == near(0.0965)


ZHOU_ORDER = ["脐部", "色泽", "根蒂", "敲声", "纹理", "触感"]
ZHOU_UNPRUNED = """脐部{凹陷: 色泽{青绿: 是, 乌黑: 是, 浅白: 否}, 稍凹: 根蒂{蜷缩: 否, 稍蜷: 色泽{青绿: 是,
    乌黑: 纹理{清晰: 否, 稍糊: 是, 模糊: 是*}, 浅白: 是*}, 硬挺: 是*}, 平坦: 否}"""
ZHOU_STUMP = "脐部{凹陷: 是, 稍凹: 是, 平坦: 否}"
ZHOU_POST_PRUNED = (
    "脐部{凹陷: 是, 稍凹: 根蒂{蜷缩: 否, 稍蜷: 色泽{青绿: 是, 乌黑: 是, 浅白: 是*}, 硬挺: 是*}, 平坦: 否}"
)
STRICT = ReducedError(prune_ties=False)


def held_out(pruning, order=ZHOU_ORDER, **options):
    """Zhou's §4.3: the model, and the validation rows that it gets right."""
    X, y = textbook("watermelon-2.0")
    held = np.isin(np.arange(1, 18), [4, 5, 8, 9, 11, 12, 13])
    X = X[order or X.columns]
    validation = {"X_val": X[held], "y_val": y[held]} if pruning else {}
    model = gt.ID3Classifier(pruning=pruning, **{"class_priority": ["是", "否"], **options})
    model.fit(X[~held], y[~held], **validation)
    return model, [row + 1 for row in y[held].index[model.predict(X[held]) == y[held]]]


@pytest.mark.parametrize(
    ("pruning", "tree", "n_right"),
    [(None, ZHOU_UNPRUNED, 3), ("pre", ZHOU_STUMP, 5), (STRICT, ZHOU_POST_PRUNED, 5), ("reduced_error", ZHOU_STUMP, 5)],
)
def test_hold_out_pruning(pruning, tree, n_right):
    model, right = held_out(pruning)
    assert shape(model.root_) == parse(tree)
    assert len(right) == n_right


@pytest.mark.parametrize(
    ("pruning", "tree"),
    [
        ("auto", ZHOU_UNPRUNED),
        ("pre", ZHOU_STUMP),
        ("reduced_error", ZHOU_POST_PRUNED),
        (ReducedError(), ZHOU_STUMP),  # an object keeps its own options
    ],
)
def test_hold_out_pruning_by_the_books_name(pruning, tree):
    validated = None if pruning == "auto" else pruning
    model, _ = held_out(validated, textbook="zhou", class_priority=None)
    assert_tree(model, tree)


def test_what_the_hold_out_figures_depend_on():
    assert held_out(None)[1] == [4, 11, 12]
    assert len(held_out(None, max_depth=0)[1]) == 3
    assert held_out(None, order=None)[0].root_.feature == "色泽"
    assert [len(held_out(pruning, order=None)[1]) for pruning in (None, "pre", STRICT)] == [2, 4, 4]
    assert len(held_out(None, max_depth=0, class_priority=None)[1]) == 4
    assert [len(held_out(pruning, class_priority=None)[1]) for pruning in ("pre", STRICT)] == [5, 5]


@pytest.mark.slow
def test_eight_column_orders_give_zhous_tree():
    X, y = textbook("watermelon-2.0")
    used = ~np.isin(np.arange(1, 18), [4, 5, 8, 9, 11, 12, 13])
    assert by_column(measures.gain, X[used][["色泽", "脐部"]], y[used]) == near([0.2755, 0.2755])
    X, y, tree = X[used], y[used], parse(ZHOU_UNPRUNED)
    assert sum(shape(id3(X[list(order)], y).root_) == tree for order in permutations(X.columns)) == 8


def losses(X, y):
    sides = [X["x"] <= threshold for threshold in midpoints(X["x"])]
    return [measures.squared_error(y[left]) + measures.squared_error(y[~left]) for left in sides]


def regression(X, y, **options):
    return gt.CARTRegressor(pruning=None, **options).fit(X, y)


def test_regression_on_six_points():
    X, y = textbook("regression-6")
    stump = regression(X, y, max_depth=1)
    assert (stump.root_.prediction, stump.root_.impurity * 6, stump.root_.threshold) == near((5.3917, 4.3583, 5.5))
    assert [leaf.prediction for leaf in leaves(stump)] == near([5.06, 7.05])
    assert losses(X, y) == near([3.4042, 2.5949, 1.6515, 1.1549, 1.0582])
    assert losses(X[:5], y[:5]) == near([0.6662, 0.4274, 0.1912, 0.3737])
    for limit in ({"max_depth": 2}, {"max_leaf_nodes": 3}, {"min_impurity": 0.2 / 3}):
        predictions = regression(X, y, **limit).predict(X)
        assert predictions == near([4.72, 4.72, 4.72, 5.57, 5.57, 7.05])
        assert ((predictions - y) ** 2).sum() == near(0.1912)
    assert regression(X, y, max_depth=1, threshold="observed").root_.threshold == 5


@pytest.mark.parametrize(("book", "thresholds"), [("zhou", [5.5, 3.5, 7.5]), ("li", [5, 3, 7])])
def test_regression_thresholds_of_each_book(book, thresholds):
    model = gt.CARTRegressor(textbook=book, max_depth=2).fit(*textbook("regression-10"))
    assert [node.threshold for node in nodes(model)[:3]] == thresholds
    assert [leaf.prediction for leaf in leaves(model)] == near([4.72, 5.57, 7.475, 8.6433])


def test_regression_on_ten_points():
    X, y = textbook("regression-10")
    assert (y.mean(), measures.squared_error(y)) == near((6.618, 27.6324))
    assert losses(X, y) == near([22.6480, 17.7022, 12.1935, 7.3787, 3.3587, 5.0740, 10.0525, 15.1778, 21.3280])
    assert [leaf.prediction for leaf in leaves(regression(X, y, max_depth=1))] == near([5.06, 8.176])
    model = regression(X, y, max_depth=2)
    assert [node.threshold for node in nodes(model)[:3]] == [5.5, 3.5, 7.5]
    assert [leaf.prediction for leaf in leaves(model)] == near([4.72, 5.57, 7.475, 8.6433])


def constructed(pruning):
    """root (60,40) → A (13,7), B (10,30) and a leaf (37,3); A and B have three and two leaves."""
    counts = {("A", "p", "s"): (8, 2), ("A", "q", "s"): (4, 2), ("A", "r", "s"): (1, 3), ("C", "p", "s"): (37, 3)}
    counts |= {("B", "p", "s"): (5, 2), ("B", "p", "t"): (5, 28)}
    rows = [(*cells, label) for cells, pair in counts.items() for label, n in enumerate(pair) for _ in range(n)]
    table = pd.DataFrame(rows, columns=["top", "a", "b", "y"])
    return gt.ID3Classifier(root_feature="top", pruning=pruning).fit(table.drop(columns="y"), table["y"])


def test_pessimistic_pruning():
    assert constructed(None).get_n_leaves() == 6
    assert shape(constructed("pessimistic").root_) == parse("top{A: 0, B: 1, C: 0}")
    pruned = id3(*textbook("watermelon-2.0"), pruning="pessimistic")
    assert shape(pruned.root_) == parse("纹理{清晰: 是, 稍糊: 否, 模糊: 否}")
    for name in ("loan", "play-tennis"):
        assert shape(id3(*textbook(name), pruning="pessimistic").root_) == parse(ID3_TREES[name])


@pytest.mark.parametrize(
    ("counts", "pruned"),
    [([(11, 2), (2, 5)], False), ([(8, 2), (4, 2), (1, 3)], True), ([(11, 3), (2, 4)], True)],
    ids=["e = 5", "e = 6.5", "e = 6"],
)
def test_pessimistic_pruning_of_twenty_rows_with_seven_errors(counts, pruned):
    rows = [(str(branch), label) for branch, pair in enumerate(counts) for label in (0, 1) for _ in range(pair[label])]
    model = gt.ID3Classifier(pruning="pessimistic").fit([row[:1] for row in rows], [row[1] for row in rows])
    assert model.root_.is_leaf == pruned


def sequence(model):
    path = model.pruning_path_
    return path["alpha"].tolist()[1:], path["n_leaves"].tolist()


@pytest.mark.parametrize(
    ("name", "cost", "alphas", "sizes"),
    [
        ("watermelon-2.0", "error", [0.0294, 0.0588, 0.2941], [7, 3, 2, 1]),
        ("watermelon-2.0", "impurity", [0.0392, 0.0515, 0.1046, 0.2123], [7, 5, 3, 2, 1]),
        ("watermelon-2.0", "entropy", [0.0810, 0.1176, 0.1381, 0.2425, 0.3371], [7, 5, 4, 3, 2, 1]),
        ("loan", "error", [0.2], [3, 1]),
        ("loan", "gini", [0.24], [3, 1]),
        ("loan", "entropy", [0.4855], [3, 1]),
    ],
)
def test_cost_complexity_sequences(name, cost, alphas, sizes):
    assert sequence(cart(*textbook(name), CostComplexity(alpha=0, cost=cost))) == (near(alphas), sizes)


def test_cost_complexity_of_the_constructed_and_regression_trees():
    assert sequence(constructed(None)) == (near([0.01, 0.03, 0.10]), [6, 4, 3, 1])
    alphas = pytest.approx([0.00213, 0.01210, 0.01763, 0.14450, 0.55001], abs=1e-5)
    assert sequence(regression(*textbook("regression-6"))) == (alphas, [6, 5, 4, 3, 2, 1])


@pytest.mark.parametrize(
    ("name", "greedy", "alpha", "before", "after"),
    [
        ("loan", True, 8.2647, 3, 1),
        ("loan", False, 7.2821, 3, 1),
        ("play-tennis", True, 4.8548, 5, 1),
        ("play-tennis", False, 3.2910, 5, 1),
        ("watermelon-2.0", True, 2, 9, 6),
        ("watermelon-2.0", True, 2.0615, 6, 4),
        ("watermelon-2.0", True, 3.6096, 4, 1),
    ],
)
def test_entropy_loss_pruning(name, greedy, alpha, before, after):
    models = [id3(*textbook(name), pruning=EntropyLoss(alpha + step, greedy=greedy)) for step in (-1e-4, 1e-4)]
    assert [model.get_n_leaves() for model in models] == [before, after]


def test_entropy_of_the_loan_nodes():
    inner = [node for node in nodes(id3(*textbook("loan"))) if not node.is_leaf]
    assert [node.rows * node.impurity for node in inner] == near([14.5643, 8.2647])


# The textbook parameter, beyond the books' own trees.


def test_lis_cost_complexity_is_by_gini():
    model = cart(*textbook("watermelon-2.0"), "cost_complexity")
    assert sequence(model) == (near([0.0392, 0.0515, 0.1046, 0.2123]), [7, 5, 3, 2, 1])
    for seed in range(5):
        model = gt.CARTClassifier(textbook="li", pruning="cost_complexity", random_state=seed)
        assert model.fit(*textbook("loan")).get_n_leaves() == 3


def test_options_of_pruning_start_from_the_books():
    in_one_call = gt.ID3Classifier().set_params(
        pruning__validation_fraction=0.5, pruning="reduced_error", textbook="zhou"
    )
    assert in_one_call.pruning.get_params() == {"validation_fraction": 0.5, "prune_ties": False}
    by_alpha = gt.CARTClassifier(textbook="li", pruning="cost_complexity").set_params(pruning__alpha=0.06)
    assert by_alpha.fit(*textbook("watermelon-2.0")).get_n_leaves() == 3
    with pytest.raises(gt.InputError, match="there is no pruning"):
        gt.CARTClassifier(textbook="li").set_params(pruning__alpha=0.06)


def test_parameters_that_are_given_win():
    X, y = textbook("regression-6")
    assert gt.CARTRegressor(textbook="li", threshold="midpoint").fit(X, y).root_.threshold == 5.5
    assert cart([["a"], ["b"], ["b"]], [0, 1, 1]).predict_proba([[None]])[0] == near([1 / 3, 2 / 3])
    learned = gt.CARTClassifier(textbook="li", missing="learned").fit([["a"], ["b"], ["b"]], [0, 1, 1])
    assert learned.predict_proba([[None]]).tolist() == [[0, 1]]
    tied = [[0]] * 5, ["c", "b", "a", "b", "a"]
    assert [id3(*tied, class_priority=named).root_.prediction for named in (None, ["c"], ["a"])] == ["b", "b", "a"]


def test_an_unknown_book_is_refused():
    with pytest.raises(gt.InputError, match="textbook must be one of 'zhou', 'li', not 'Zhou'"):
        gt.ID3Classifier(textbook="Zhou").fit([[0], [1]], [0, 1])


def test_a_declared_order_wins_and_rows_without_weight_have_no_say():
    def branches(model):
        return [(child.categories[0], child.prediction) for child in model.root_.children]

    X, y = pd.DataFrame({"x": list("acbbca")}), list("nyynyn")
    model = gt.ID3Classifier(textbook="zhou")
    assert branches(model.fit(X, y)) == [("a", "n"), ("c", "y"), ("b", "n")]
    assert branches(model.fit(X, y, [0, 1, 1, 1, 1, 1])) == [("c", "y"), ("b", "y"), ("a", "n")]
    declared = X.astype(pd.CategoricalDtype(["b", "a", "c"]))
    assert branches(model.fit(declared, y)) == [("b", "n"), ("a", "n"), ("c", "y")]


@each_book
@pytest.mark.filterwarnings("error")
def test_row_numbers_are_a_column_like_any_other(book):
    X, y = textbook("watermelon-2.0")
    X.insert(0, "编号", range(1, 18))
    model = gt.ID3Classifier(textbook=book, categorical_features=["编号"]).fit(X, y)
    assert model.get_n_leaves() == 17
    assert model.candidates(X, y).loc["编号", ["gain", "split_info"]].tolist() == near([0.9975, 4.0875])
    gt.CARTClassifier(textbook=book, categorical_features=["编号"]).fit(X, y)
    assert gt.ID3Classifier(textbook=book, pruning="pre").fit(*textbook("basketball")).get_n_leaves() == 1


def every_combination(X):
    return pd.DataFrame(product(*(X[column].unique() for column in X)), columns=X.columns)


@pytest.mark.parametrize(
    "options",
    [{}, {"costs": {(0, 1): 4}}, {"event": 1}, {"missing": "learned"}, {"missing": "surrogate"}],
    ids=repr,
)
def test_without_empty_branches_the_training_rows_go_the_same_way(options):
    random = np.random.default_rng(0)
    for _ in range(10):
        X = pd.DataFrame(random.choice([*"abcd", None], (30, 3)))
        y = random.integers(3, size=30)
        zhou, li = (gt.ID3Classifier(textbook=book, **options).fit(X, y) for book in ("zhou", "li"))
        assert all(node.weight for node in nodes(li))
        assert [leaf.weight for leaf in leaves(li)] == [leaf.weight for leaf in leaves(zhou) if leaf.weight]
        assert li.predict_proba(X) == pytest.approx(zhou.predict_proba(X))


def test_a_value_without_a_branch_goes_as_a_missing_one():
    X, y = textbook("watermelon-2.0")
    model = gt.ID3Classifier(textbook="li").fit(X, y)
    row = X[14:15]  # it reaches the test on 色泽, where no training row is 浅白
    assert model.predict_proba(row.assign(色泽="浅白")) == near(np.array([[2 / 3, 1 / 3]]))
    assert model.predict_proba(row.assign(色泽=None)) == near(np.array([[2 / 3, 1 / 3]]))


@pytest.mark.parametrize("engine", [engines.SQLite, engines.DuckDB, engines.Python, engines.ONNX])
def test_exports_agree_where_a_value_has_no_branch(engine):
    X, y = textbook("watermelon-2.0-missing")
    for kind in (gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier):
        engine().check(kind(textbook="li").fit(X, y), every_combination(X))


@each_book
@pytest.mark.parametrize("kind", [gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier])
@pytest.mark.parametrize("suffix", ["json", "glasstree"])
def test_saving_cloning_and_fitting_again(kind, book, suffix, tmp_path):
    X, y = textbook("watermelon-2.0-missing")
    model = kind(textbook=book).fit(X, y)
    model.save(tmp_path / f"model.{suffix}")
    loaded = gt.load(tmp_path / f"model.{suffix}")
    assert loaded.textbook == book
    assert outline(loaded) == outline(clone(loaded).fit(X, y)) == outline(model)
    assert loaded.steps(X, y).to_text() == model.steps(X, y).to_text()


def test_a_model_without_a_book_is_saved_in_the_first_format(tmp_path):
    gt.ID3Classifier().fit(*textbook("loan")).save(tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text(encoding="utf-8"))
    assert saved["version"] == 1
    assert "textbook" not in saved["estimator"]["parameters"]


@each_book
def test_a_sparse_matrix_gives_the_dense_tree(book):
    random = np.random.default_rng(0)
    X, y = random.choice([0, 0, 1.5, 2.5], (40, 4)), random.integers(3, size=40)
    for kind in (gt.ID3Classifier, gt.C45Classifier, gt.CARTClassifier, gt.CARTRegressor):
        assert outline(kind(textbook=book).fit(sparse.csr_matrix(X), y)) == outline(kind(textbook=book).fit(X, y))


def test_dask_is_refused():
    import dask.dataframe as dd

    from glasstree import distributed

    X, y = textbook("loan")
    table = dd.from_pandas(X.assign(y=y), npartitions=2)
    with pytest.raises(gt.InputError, match="cannot run on Dask"):
        distributed.fit(gt.ID3Classifier(textbook="li"), table, "y")


@pytest.mark.slow
@parametrize_with_checks(
    [
        gt.ID3Classifier(textbook="li"),
        gt.C45Classifier(textbook="zhou"),
        gt.CARTClassifier(textbook="zhou"),
        gt.CARTRegressor(textbook="li"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)
