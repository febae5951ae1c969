"""The public face of the working, which is the arithmetic behind a tree's growing and pruning."""

from dataclasses import dataclass, replace

import pandas as pd

from glasstree.arrays import Array
from glasstree.explain.candidates import NodeCandidates, candidates_frame
from glasstree.explain.clauses import TreeConditions
from glasstree.explain.decisions import pruning_decisions
from glasstree.grow.params import GrowthParams
from glasstree.language import join_sentences, tr
from glasstree.render.formats import document
from glasstree.render.formats.document import Block, Heading
from glasstree.render.formats.figures import without_long_end
from glasstree.render.formats.latex import as_latex
from glasstree.render.formats.notebook import without_mathjax
from glasstree.render.pages import page
from glasstree.render.wording.conditions import clause_text
from glasstree.render.wording.survival import growing_note
from glasstree.render.working.arithmetic.final_tree import final_tree_blocks
from glasstree.render.working.arithmetic.methods import PRUNING_ARITHMETIC, SPLIT_ARITHMETIC
from glasstree.render.working.arithmetic.notation import notation_of
from glasstree.render.working.arithmetic.pruning import PruningInputs
from glasstree.render.working.decisions import pruning_blocks
from glasstree.render.working.growing import NodeSections, method_paragraph, sentences_on_holding_out, stopping_reason
from glasstree.traverse.reshaping import still_reached
from glasstree.tree.model import Model
from glasstree.tree.tasks.survival import as_survival
from glasstree.tree.wording import conjunction_separator


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """The working of a tree: how each node was split or why it was not, and how the tree was then pruned.

    An estimator's `steps` returns it. Print it to read it, or use `to_markdown`, `to_html` or `to_latex`. Nodes are
    numbered as in the tree before pruning, so their numbers can differ from those in the fitted model.

    Attributes
    ----------
    candidates : pandas.DataFrame
        The splits that were compared in each node.
    stops : dict of int to str
        Why each leaf was not split.
    pruning : pandas.DataFrame
        The decisions of the pruning method.

    Examples
    --------
    >>> import pandas as pd
    >>> from glasstree import CARTClassifier
    >>> X = pd.DataFrame({"age": [20, 30, 50, 60], "height": [160, 180, 170, 190]})
    >>> y = ["no", "no", "yes", "yes"]
    >>> CARTClassifier(pruning=None).fit(X, y).steps(X, y, max_depth=0)
    Growing CART
    ════════════
    Each node takes the split with the largest fall in Gini. A tie goes to the first column.
    <BLANKLINE>
    Node 0: the root
    ────────────────
    4 rows (no 2, yes 2), Gini 0.5000.
      column   split   Gini index     fall
      age      ≤ 40        0.0000   0.5000   chosen
      height   ≤ 165       0.3333   0.1667
    Split on age.
    <BLANKLINE>
    Deeper nodes
    ────────────
    2 nodes lie below the depth that is shown.
    """

    _title: str
    _model: Model
    _params: GrowthParams
    _works: list[NodeCandidates]  # for the nodes that are shown, which are the first ones of the grown tree
    _row_numbers: Array  # by row of the dataset, its number in the user's table, from 1
    _pruning_inputs: PruningInputs
    _has_arithmetic: bool
    _is_changed_later: bool = False  # whether the user's tree was pruned by hand after this fit
    _is_rounded_later: bool = False  # whether the user's tree has other thresholds, which divide the rows alike

    @property
    def candidates(self) -> pd.DataFrame:
        """The splits that were compared in each node.

        Returns
        -------
        pandas.DataFrame
            It is indexed by node and column, and has the same figures as the estimator's `candidates`. There is a row
            for each column's best split, or for all its splits if `steps` was given `every_split=True`.

        Examples
        --------
        >>> import pandas as pd
        >>> from glasstree import CARTClassifier
        >>> X = pd.DataFrame({"age": [20, 30, 50, 60], "height": [160, 180, 170, 190]})
        >>> y = ["no", "no", "yes", "yes"]
        >>> steps = CARTClassifier(pruning=None).fit(X, y).steps(X, y)
        >>> steps.candidates.loc[0, "gini"].round(3).to_dict()
        {'age': 0.0, 'height': 0.333}
        """
        frames = {}
        for work in self._works:
            frames[work.node] = candidates_frame(work.all_splits or work.best_splits, self._params)
        return pd.concat(frames, names=["node"])

    @property
    def stops(self) -> dict[int, str]:
        """Why each leaf of the grown tree was not split.

        Returns
        -------
        dict of int to str
            The reason in words, by the leaf's number.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[1], [2], [3], [4]]
        >>> y = ["no", "no", "yes", "no"]
        >>> CARTClassifier(max_depth=1, pruning=None).fit(X, y).steps(X, y).stops
        {1: 'all its rows have the same target', 2: 'it is at max_depth'}
        """
        grown = self._grown_model.tree
        leaf_works = [work for work in self._works if grown.is_leaf[work.node]]
        return {work.node: stopping_reason(work, grown, self._params) for work in leaf_works}

    @property
    def pruning(self) -> pd.DataFrame:
        """The decisions of the pruning method, in the order in which they were taken.

        Returns
        -------
        pandas.DataFrame
            A row has the `node`, the `outcome` (such as "kept" or "cut") and the figures that the method compared. It
            is empty if the tree was not pruned.

        Examples
        --------
        >>> from glasstree import C45Classifier
        >>> X = [[age] for age in range(20)]
        >>> y = ["no"] * 12 + ["yes"] * 8
        >>> steps = C45Classifier().fit(X, y).steps(X, y)
        >>> steps.pruning[["node", "outcome"]]
           node outcome
        0     0    kept
        """
        return pruning_decisions(self._model.history.pruning, self._model.task)

    def to_text(self) -> str:
        """Write the working as plain text, which is also what printing it shows.

        Returns
        -------
        str
            The text, with its tables lined up for a terminal.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[0], [1]]
        >>> y = ["no", "yes"]
        >>> text = CARTClassifier(pruning=None).fit(X, y).steps(X, y).to_text()
        >>> text.splitlines()[-1]
        '1 row (yes 1), Gini 0.0000. It is a leaf, yes, because all its rows have the same target.'
        """
        return document.as_text(self._blocks())

    def to_markdown(self) -> str:
        """Write the working as Markdown.

        Returns
        -------
        str
            The text, with its tables in GitHub's style. Formulas are LaTeX between `$$` lines, which GitHub, Jupyter
            and most editors display.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[0], [1]]
        >>> y = ["no", "yes"]
        >>> markdown = CARTClassifier(pruning=None).fit(X, y).steps(X, y).to_markdown()
        >>> markdown.splitlines()[0]
        '## Growing CART'
        """
        return document.as_markdown(self._blocks())

    def to_html(self) -> str:
        """Write the working as a web page.

        Returns
        -------
        str
            A whole page, which needs no other file and no network. Formulas are in MathML.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> X = [[0], [1]]
        >>> y = ["no", "yes"]
        >>> html = CARTClassifier(pruning=None).fit(X, y).steps(X, y).to_html()
        >>> "<h1>CART, step by step</h1>" in html
        True
        """
        return page("steps.html", title=self._page_title, body=document.as_html(self._blocks()))

    def to_latex(self) -> str:
        r"""Write the working as a LaTeX document.

        Returns
        -------
        str
            A whole file, to be compiled with `xelatex`. If it holds Chinese, it uses the class `ctexart`.

        Examples
        --------
        >>> from glasstree import ID3Classifier
        >>> X = [[0], [1]]
        >>> y = ["no", "yes"]
        >>> latex = ID3Classifier().fit(X, y).steps(X, y, arithmetic=True).to_latex()
        >>> print(latex.splitlines()[1])
        \documentclass[a4paper,fleqn]{article}
        """
        return as_latex(self._page_title, self._blocks())

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return without_mathjax(document.as_html(self._blocks()))

    @property
    def _page_title(self) -> str:
        return tr("{algorithm}, step by step", algorithm=tr(self._title))

    @property
    def _grown_model(self) -> Model:
        """The model with its tree as it was before pruning."""
        model = self._model
        grown = model.history.pruning.grown or model.tree
        return replace(model, trees=(grown,))

    def _nodes_grown(self) -> set[int]:
        """Pre-pruning is carried out on a whole tree, but the nodes below a refused split are no part of its story."""
        grown = self._grown_model.tree
        method = self._pruning_inputs.method
        verdicts = self._model.history.pruning.verdicts
        if method is None or not method._stops_growth or not verdicts:
            return set(range(len(grown)))
        return set(still_reached(grown, verdicts["cut"]).tolist())

    def _blocks(self) -> list[Block]:
        grown = self._grown_model
        paths = _node_paths(grown, n_nodes=len(self._works))
        headings = {node: tr("Node {node}: {path}", node=node, path=path) for node, path in paths.items()}
        decisions = self.pruning
        notation = notation_of(self._params.textbook)
        split_arithmetic = None
        pruning_arithmetic = []
        ending = []
        if self._has_arithmetic:
            split_arithmetic = SPLIT_ARITHMETIC[grown.task.name](grown, self._params, self._row_numbers)
            writer_class = PRUNING_ARITHMETIC.get(grown.history.pruning.method)
            if writer_class is not None and len(decisions):
                writer = writer_class(grown, self._pruning_inputs, notation)
                pruning_arithmetic = writer.blocks(decisions.to_dict("records"), headings)
            depth_shown = int(grown.tree.depths[len(paths) - 1])
            ending = final_tree_blocks(self._model, self._title, max_depth=depth_shown + 1)
        if self._is_changed_later:
            ending.append(tr("This is the fit. The model was pruned by hand afterwards, so its tree is now smaller."))
        if self._is_rounded_later:
            ending.append(tr("The model's thresholds were rounded afterwards, which moved no row."))

        sections = NodeSections(grown, self._params, self._row_numbers, split_arithmetic)
        on_holding_out = sentences_on_holding_out(self._model, self._pruning_inputs.method, self._row_numbers)
        on_target = [growing_note(as_survival(grown.task))] if grown.task.has_durations else []
        return [
            Heading(tr("Growing {algorithm}", algorithm=tr(self._title))),
            join_sentences([method_paragraph(self._model, self._params), *on_target, *on_holding_out]),
            *sections.blocks(self._works, headings, self._nodes_grown()),
            *pruning_blocks(
                self._model, self._pruning_inputs.method, decisions, paths, pruning_arithmetic, notation.cost_letter
            ),
            *ending,
        ]


def _node_paths(model: Model, n_nodes: int) -> dict[int, str]:
    """For each of the first nodes, the conditions that lead to it."""
    paths = {}
    for node, clauses in enumerate(TreeConditions(model.tree, model.schema).clauses(n_nodes)):
        conditions = [without_long_end(clause_text(clause)) for clause in clauses.values()]
        paths[node] = conjunction_separator().join(conditions) or tr("the root")
    return paths
