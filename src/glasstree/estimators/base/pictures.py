"""The methods that draw a single tree, and what a notebook shows of any model."""

import os
from typing import TYPE_CHECKING, Any

from glasstree.checks import amount, one_of, whole_number
from glasstree.errors import InputError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.base.single import SingleTree
from glasstree.files import write_bytes
from glasstree.language import tr
from glasstree.render.formats.notebook import preformatted_html, without_mathjax
from glasstree.render.picture.drawing import draw, scene_pdf, scene_png
from glasstree.render.picture.graphs import dot_text, mermaid_text
from glasstree.render.picture.scene import Scene, compose
from glasstree.render.picture.svg import scene_svg
from glasstree.traverse.routing import visits

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class NotebookMixin(TreeEstimator):
    """A notebook shows a fitted forest, rule set or boosted model as its text, and not as a box of parameters."""

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle = super()._repr_mimebundle_(**options)
        if not self._has_model or self._fitted_model.is_single_tree:
            return bundle
        return bundle | {"text/html": preformatted_html(self.to_text())}


class PicturesMixin(SingleTree, NotebookMixin):
    """SVG, PNG, PDF and matplotlib draw the same `Scene`. Graphviz and Mermaid lay the tree out themselves."""

    def to_svg(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        max_depth: int | str | None = "auto",
        highlight: Any = None,
        direction: str = "auto",
    ) -> str:
        """Draw the tree as SVG, which needs no other library. A notebook shows this picture for a fitted tree.

        The eight most important classes get colours that colour-blind readers can tell apart. With an `event`, a rare
        class or a target of 0 and 1, colour and bars run from 0 to the highest probability of a leaf in view.

        A model tree's leaves have their whole formulas, and its colours and bars show the means or rates of their
        training rows. With an `interval`, each leaf has its range, which for a formula is added to the prediction.

        An edited tree shows its leaves' names, marks the splits and decisions that were made by hand, and has its notes
        as footnotes and tooltips.

        Parameters
        ----------
        path : str or path-like, default=None
            A file to which the picture is also written.
        max_depth : int, "auto" or None, default="auto"
            The depth below which the tree is folded. `"auto"` takes the greatest depth that shows at most 20 leaves,
            and None shows the tree whole.
        highlight : table of one row, default=None
            A row whose path through the tree is marked, such as `X[:1]`.
        direction : {"auto", "down", "right"}, default="auto"
            The direction from the root to the leaves. `"auto"` is down, unless the tree would be too tall for a slide.

        Returns
        -------
        str
            The picture.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.to_svg(highlight=[[1]]).startswith("<svg")
        True
        """
        scene = self._scene(max_depth, highlight, direction)
        picture = scene_svg(scene)
        if path is not None:
            write_bytes(picture.encode(), path)
        return picture

    def to_png(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        max_depth: int | str | None = "auto",
        highlight: Any = None,
        direction: str = "auto",
        scale: float = 2,
    ) -> bytes:
        """Draw the picture of `to_svg` as PNG. It needs matplotlib, and for Chinese labels an installed Chinese font.

        Parameters
        ----------
        path, max_depth, highlight, direction
            As for `to_svg`.
        scale : float, default=2
            The number of pixels across for each pixel of the SVG.

        Returns
        -------
        bytes
            The picture.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.to_png(scale=1)[1:4]
        b'PNG'
        """
        scene = self._scene(max_depth, highlight, direction)
        scale = amount("scale", scale) or 1.0  # a scale of 0 would give no picture
        picture = scene_png(scene, scale)
        if path is not None:
            write_bytes(picture, path)
        return picture

    def to_pdf(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        max_depth: int | str | None = "auto",
        highlight: Any = None,
        direction: str = "auto",
    ) -> bytes:
        """Draw the picture of `to_svg` as a vector PDF, with its fonts embedded. It needs what `to_png` does.

        Parameters
        ----------
        path, max_depth, highlight, direction
            As for `to_svg`.

        Returns
        -------
        bytes
            The picture, on a page of its own size.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.to_pdf()[1:4]
        b'PDF'
        """
        picture = scene_pdf(self._scene(max_depth, highlight, direction))
        if path is not None:
            write_bytes(picture, path)
        return picture

    def plot(
        self, ax: Any = None, *, max_depth: int | str | None = "auto", highlight: Any = None, direction: str = "auto"
    ) -> "Axes":
        """Draw the picture of `to_svg` with matplotlib. `glasstree.plots` has the other plots.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            The axes to draw on. By default, a new figure is made.
        max_depth, highlight, direction
            As for `to_svg`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the picture.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> ax = Figure().subplots()
        >>> model.plot(ax) is ax
        True
        """
        scene = self._scene(max_depth, highlight, direction)
        axes: Axes = draw(scene, ax)
        return axes

    def to_dot(self, *, max_depth: int | str | None = None) -> str:
        """Write the tree in Graphviz's DOT language.

        Parameters
        ----------
        max_depth : int, "auto" or None, default=None
            As for `to_svg`.

        Returns
        -------
        str
            The source of the graph.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.to_dot().startswith("digraph")
        True
        """
        return dot_text(self._tree_model, _checked_depth(max_depth))

    def to_mermaid(self, *, max_depth: int | str | None = None) -> str:
        """Write the tree as a Mermaid flowchart.

        It warns beyond 50,000 characters or 500 edges, which is the most that Mermaid draws by default.

        Parameters
        ----------
        max_depth : int, "auto" or None, default=None
            As for `to_svg`.

        Returns
        -------
        str
            The source of the flowchart.

        Examples
        --------
        >>> from glasstree import CARTClassifier
        >>> model = CARTClassifier(pruning=None).fit([[0], [1]], ["no", "yes"])
        >>> model.to_mermaid().startswith("flowchart")
        True
        """
        return mermaid_text(self._tree_model, _checked_depth(max_depth))

    def _repr_svg_(self) -> str | None:
        if not self._has_model:
            return None
        try:
            return self.to_svg()
        except InputError:  # the model is not a single tree, or has too many boxes to draw
            return None

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Notebooks prefer HTML to SVG, so the picture must also replace scikit-learn's HTML box of parameters."""
        bundle = super()._repr_mimebundle_(**options)
        picture = self._repr_svg_()
        if picture is None:
            return bundle
        html = f'<div style="overflow-x:auto">{picture}</div>'
        has_free_text = bool(self._tree_model.tree.annotated)
        return bundle | {"text/html": without_mathjax(html) if has_free_text else html}

    def _scene(self, max_depth: int | str | None, highlight: Any, direction: str) -> Scene:
        highlighted_nodes = set() if highlight is None else self._nodes_reached_by(highlight)
        direction = one_of("direction", direction, ("auto", "down", "right"))
        return compose(self._tree_model, self._title, _checked_depth(max_depth), highlighted_nodes, direction)

    def _nodes_reached_by(self, highlight: Any) -> set[int]:
        X = self._encode(highlight)
        if len(X) != 1:
            message = tr("highlight must be a table of one row, such as X[:1], but has {n_rows:,}.", n_rows=len(X))
            raise InputError(message)
        row_visits = next(visits(self._tree_model.tree, X))
        return set(row_visits["node"].tolist())


def _checked_depth(max_depth: int | str | None) -> int | str | None:
    if max_depth is None or max_depth == "auto":
        return max_depth
    return whole_number("max_depth", max_depth, 0)
