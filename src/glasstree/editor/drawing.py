"""The part of a draft's tree that the page has in view. Drawing no more keeps an edit of a large tree quick."""

from typing import Any

import numpy as np

from glasstree.arrays import Array
from glasstree.editing.versions import Version
from glasstree.editor.requests import Unfolded
from glasstree.estimators.base.draft import Draft
from glasstree.language import tr
from glasstree.render.page_data import Data
from glasstree.render.picture.scene import MAX_BOXES
from glasstree.render.tree_data import tree_data

_MAX_UNASKED_SPLITS = 63  # that are unfolded at the start, or because an edit has just made them


def drawing_data(draft: Draft[Any], unfolded: Unfolded, earlier: Version | None = None) -> Data:
    """For `tree/drawing.js`. The splits that the `earlier` version lacked are unfolded too."""
    version = draft._version
    tree = version.tree
    is_unfolded = _are_unfolded(version, unfolded, earlier)
    drawn = {}
    limit_note = None
    queue = [0]
    for node in queue:  # The queue grows while it is read.
        children = tree.children(node) if is_unfolded[node] else range(0)
        if len(queue) + len(children) > MAX_BOXES:
            children = range(0)
            limit_note = tr("At most {n_nodes:,} nodes are drawn at once. Fold some to see others.", n_nodes=MAX_BOXES)
        drawn[node] = children
        queue += children
    return tree_data(draft._model, drawn, version.ids.tolist(), limit_note)


def _are_unfolded(version: Version, unfolded: Unfolded, earlier: Version | None) -> Array:
    tree = version.tree
    if unfolded == "all":
        return np.ones(len(tree), bool)
    is_unfolded = np.isin(version.ids, unfolded or [])
    is_new_split = ~tree.is_leaf
    if unfolded is not None:
        earlier = earlier or version
        is_new_split &= ~np.isin(version.ids, earlier.ids[~earlier.tree.is_leaf])
    is_unfolded[np.flatnonzero(is_new_split)[:_MAX_UNASKED_SPLITS]] = True
    return tree.with_ancestors(is_unfolded)
