"""The answers that are kept beside a sample file in `tests/formats`, as plain lists."""

import numpy as np

TIMES = [5, 20, 60]  # The samples' survival curves were taken at these, so they cannot change.
NODE_ATTRIBUTES = ("rows", "weight", "row_counts", "p_value", "name", "decision", "note")


def answer(model, name, rows):
    """`name` is a method, a fitted attribute, or "nodes" for what the nodes hold beside their predictions."""
    if name == "nodes":
        return _node_attributes(model)
    if name.endswith("_"):
        return getattr(model, name).tolist()
    arguments = [TIMES] if name == "predict_survival" else []
    found = getattr(model, name)(rows, *arguments)
    has_several_targets = isinstance(found, list)
    return np.asarray(np.hstack(found) if has_several_targets else found).tolist()


def _node_attributes(model):
    nodes = [model.root_]
    for node in nodes:
        nodes.extend(node.children)
    return {name: [getattr(node, name) for node in nodes] for name in NODE_ATTRIBUTES}
