"""The descriptions of the parameters and fitted attributes that several estimators share, in numpydoc's form.

`complete_docstring` adds each class's own default. It also replaces `$criteria` by the names of the class's criteria,
and `$auto_missing` by what "auto" means for the class.
"""

PARAMETERS = """
max_depth : int or None
    The most tests on the way from the root to a leaf. None sets no limit, and 0 gives a single leaf.
max_leaf_nodes : int or None
    The most leaves. The tree grows best first until it has this many. If cost-complexity pruning chooses the tree on
    held-out rows, this is instead an upper limit on its choice. None sets no limit.
min_samples_split : int or float
    The fewest rows that a node needs in order to be split. A float up to 1 is a share of all rows, so 1.0 means all
    rows, and gives a warning.
min_samples_leaf : int or float
    The fewest rows in each branch of a split. A float up to 1 is a share of all rows, so 1.0 means all rows, and
    gives a warning. With an `event`, and no `min_weight_fraction_leaf`, 1 stands for 0.5% of the rows, but from 10 to
    50 rows. In a forest or a distilled tree it stands for 10 rows, and in a tiny table or with very few events for
    fewer. Give 2 for almost no limit.
min_weight_fraction_leaf : float
    The least share of the total weight in each branch of a split, from 0 to 0.5.
min_impurity_decrease : float
    A node is split only if the decrease in impurity, times the node's share of the total weight, is at least this.
    It means the same as in scikit-learn.
min_gain : float
    A node becomes a leaf if the score of its best split is below this. It is the ε of the textbooks.
min_impurity : float
    A node becomes a leaf if its impurity is below this. Under squared error, the impurity is the variance.
categorical_features : "auto", list of str, list of int or list of bool
    Further columns to treat as unordered categories, given by name, by position or as a mask. Text columns and
    categorical columns are categories without being named here.
missing : {"auto", "learned", "surrogate", "fractional"}
    How a test treats a row whose value is missing. For this estimator, `"auto"` means `$auto_missing`.
    With a `textbook`, it means `"fractional"`.

    - `"learned"` sends such rows down the branch that was best for them in training. If training met none at that
      node, they take the heaviest branch.
    - `"surrogate"` uses tests on other columns that agree with the node's test, and then the heaviest branch.
    - `"fractional"` sends a part of the row down every branch, and blends the leaves that it reaches.
max_surrogates : int
    The most surrogate tests that a node keeps. It is used only with `missing="surrogate"`.
unseen : {"warn", "ignore", "raise"}
    What to do with a category that training did not meet. `"warn"` treats it as a missing value and gives an
    `UnseenCategoryWarning`. `"ignore"` does the same without the warning, and `"raise"` raises an `InputError`.
threshold : {"auto", "midpoint", "observed"}
    Where the threshold of a numeric test lies. `"midpoint"` is halfway between the two neighbouring values in the
    node. `"observed"` is the largest training value that is not above that midpoint. `"auto"` means `"observed"` for
    release 8 of C4.5, for C5.0 and for a regression tree with `textbook="li"`, and otherwise `"midpoint"`.
root_feature : str, int or None
    The column that the root must test, by name or by position. None lets the algorithm choose.
pruning : str, pruning method or None
    How the tree is pruned. `"auto"` means `"cost_complexity"` for CART and oblique trees, `"error_based"` for C4.5,
    `ErrorBased(global_pruning=True)` for C5.0, and None for ID3 and forests. With an `event`, it means
    `"cost_complexity"` for all but forests. With a `textbook`, it always means None.

    - `"cost_complexity"`, `"reduced_error"` and `"pre"` are defined for any tree.
    - `"error_based"`, `"pessimistic"` and `"entropy_loss"` are defined only for classifying a single target.
    - None or `"none"` keeps the tree as it was grown.

    To set a method's options, pass an object from `glasstree.pruning`, such as `CostComplexity(alpha=0.01)`. In a
    grid search the options are `pruning__alpha` and so on, even where `pruning` is a name or `"auto"`.
n_jobs : int or None
    The number of threads, which work within a tree and across folds. None means 1, and -1 means all cores. It never
    changes the result.
random_state : int, numpy.random.RandomState or None
    The seed of every random choice, such as the rows of each fold, hold-out and bootstrap sample. With None, each
    fit may differ.
class_weight : dict, "balanced", list of dict or None
    A factor for the weights of each class, as `{class: factor}`. `"balanced"` gives all classes the same total
    weight. Several targets take a list with one dict for each. Since it changes the weights, it changes
    `predict_proba`. It cannot be combined with `priors`.
priors : dict, "balanced", list of dict or None
    Each class's share of the population, as `{class: share}`, which is used in place of its share of the table.
    Every class needs a share, and the shares are scaled to add up to 1. `"balanced"` gives all classes equal shares,
    and several targets take a list with one dict for each. It cannot be combined with `class_weight`.
costs : dict or None
    The cost of each kind of mistake, as `{(actual, predicted): cost}`, for a single target. Other mistakes cost 1.
    Costs steer growing, pruning and `predict`. A node's counts and `predict_proba` remain true frequencies, and
    `score` ignores costs, as in scikit-learn. A class that the training rows lack, as a fold may, is passed over with
    a warning.
class_priority : list or None
    The classes in the order in which they win a tie in a leaf. Classes that are not named follow in sorted order, or
    with a `textbook` in the order in which they first appear.
merge_leaves : bool
    Whether to join sibling leaves that predict the same class. The tree gets smaller, and its probabilities lose
    detail. It cannot be combined with `event`.
event : class or None
    The class whose chance is wanted, against all the others, such as `"bad"`. The tree then ranks the rows by that
    chance: it is sized and judged by its probabilities, they are smoothed, and its leaves are not tiny. `predict` is
    still the decision, by `costs`, which then do not change the tree. It needs a single target.
categorical_split : {"subsets", "one_vs_rest"}
    How a column of unordered categories is split. `"subsets"` finds the best two subsets of its categories.
    `"one_vs_rest"` sets one category against all the others. If `textbook` names a book, that book's way replaces
    this parameter. Zhou has no regression trees, so a regressor keeps it under `"zhou"`.
monotonic_cst : dict, list of int or None
    Monotonic constraints, as `{column: 1 or -1}`, or as a list with 1, 0 or -1 for every column. With 1 the
    prediction never falls as the column rises, and with -1 it never rises. The target must be a single number, or
    have two classes, and then the constraint is on the probability of the second, whichever is the `event`.
    A column of unordered categories cannot be constrained.
max_bins : int or None
    If it is given, thresholds are sought only between this many bins of each column, from 2 to 65,535. That is faster
    for a shallow tree on a million rows. None tries every threshold.
high_cardinality : "auto", int or None
    A column with at least this many categories must beat the gain that chance alone would give it. `"auto"` means
    80, or in a table of under 160 rows, more than half the number of rows and at least 10. None treats no column in
    this way, as in rpart, and so does `"auto"` with a `textbook`. It applies only to splits into two subsets of
    unordered categories.
textbook : {"zhou", "li"} or None
    The book whose settings to follow: Zhou Zhihua's "Machine Learning" or Li Hang's "Statistical Learning Methods".
    It changes what `"auto"` and None mean for other parameters, and replaces `variant` and `categorical_split`.

    - In both, the tree is pruned only if `pruning` names a method, and missing values are shared among the branches.
      Categories and tied classes are taken in the order in which they first appear, so the order of the rows matters.
      A declared order of categories still holds. A column of identifiers is used like any other, without a warning.
    - With `"zhou"`, C4.5 compares the columns of at least average gain, and CART's classifier gives each category a
      branch. `"reduced_error"` prunes only if the leaf does strictly better.
    - With `"li"`, C4.5 takes the largest gain ratio, and CART sets one category against the rest. A regression tree's
      thresholds are observed values, and `"cost_complexity"` costs a leaf by its impurity. A branch without rows is
      left out where the other branches are all leaves, whose blend predicts as it would have. It is kept beside a
      subtree, with `costs` or an `event`, and if `missing` is not `"fractional"`.

    It cannot be used on Dask.
min_cases : float
    The least weight that at least two branches of a split must each hold, where the weights are scaled to a mean of 1.
    It must be above 0. The textbook variant of C4.5 does not use it.
max_terms : int or None
    The most terms in a linear test, from 1 to 100. With 1 every test is on a single column, and None allows 100.
    A term is a numeric column, or one of the 32 commonest categories of a column. A row that lacks a number in the sum
    has a missing value at that node. Linear tests cannot be combined with `missing="fractional"`.
"""

# These are the attributes that `fit` stores. Those that are properties are described by their own docstrings.
ATTRIBUTES = """
n_features_in_ : int
    The number of columns in the training table.
feature_names_in_ : ndarray of shape (n_features_in_,)
    The names of the columns in the training table. It exists only if that table had names.
n_outputs_ : int
    The number of targets.
"""

CLASSIFIER_ATTRIBUTES = """
classes_ : ndarray of shape (n_classes,), or list of ndarray
    The classes, always in sorted order. With several targets, it is a list with one array for each.
"""
