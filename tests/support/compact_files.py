"""Taking a compact model file apart and putting it together, by following docs/reference/model-file.md alone."""

import io
import json
import zipfile

import numpy as np


def read_parts(path):
    """The document, and the arrays by name, such as "0/threshold"."""
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("document.json")), arrays


def write_parts(path, document, arrays, compression=zipfile.ZIP_STORED):
    """An array that is given as bytes is written as it is."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("document.json", json.dumps(document))
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", array if isinstance(array, bytes) else npy_bytes(array))


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def as_json_document(path):
    """The document that a JSON file of the same model would have."""
    document, arrays = read_parts(path)
    n_classes = sum(len(target.get("classes", [])) for target in document["targets"])
    trees = []
    for number, block in enumerate(document["trees"]):
        entries = Entries({name: arrays[f"{number}/{name}"] for name in block["arrays"]})
        for n_nodes in block["n_nodes"]:
            trees.append(read_tree(entries, n_nodes, n_classes, n_classes or len(document["targets"])))
        assert entries.are_used_up()
    return document | {"trees": trees}


class Entries:
    """Hands out each field's entries in order."""

    def __init__(self, arrays):
        self.fields = {}
        for name, array in arrays.items():
            if name.endswith("_rest"):
                continue
            entries = array.tolist()
            if array.dtype == np.uint8:
                rest = iter(arrays.get(f"{name}_rest", np.empty(0)).tolist())
                entries = [next(rest) if entry == 255 else entry for entry in entries]
            self.fields[name] = iter(entries)

    def one(self, name):
        return next(self.fields[name])

    def several(self, name, count):
        return [self.one(name) for _ in range(count)]

    def are_used_up(self):
        return not any(list(entries) for entries in self.fields.values())


def read_tree(entries, n_nodes, n_classes, n_values):
    nodes, parents = [], [0]
    for index in range(n_nodes):
        node = {name: entries.one(name) for name in ("rows", "weight", "loss")}
        nodes.append(node)
        node["counts"] = entries.several("counts", n_classes)
        if "values" in entries.fields:
            node["values"] = entries.several("values", n_values)
        else:
            node["values"] = [count / node["weight"] for count in node["counts"]]
        if "share" in entries.fields:
            node["share"] = entries.one("share")
        else:
            node["share"] = node["weight"] / nodes[parents[index]]["weight"]
        if n_children := entries.one("n_children"):
            node["split"] = read_split(entries, list(range(len(parents), len(parents) + n_children)))
            parents += [index] * n_children
    tree = {"nodes": nodes}
    if "row_counts" in entries.fields:
        tree["row_counts"] = [entries.several("row_counts", n_classes) for _ in nodes]
    if "effective_rows" in entries.fields:
        tree["effective_rows"] = entries.several("effective_rows", n_nodes)
    return tree


def read_split(entries, children):
    fallback = entries.one("fallback")
    split = {"children": children, "fallback": "shared" if fallback == -1 else fallback, "test": read_test(entries)}
    split["surrogates"] = []
    for _ in range(entries.one("n_surrogates")):
        surrogate = {name: entries.one(name) for name in ("below", "above")}
        surrogate |= {name: min(entries.one(name), 1) for name in ("agreement", "adjusted")}
        split["surrogates"].append(surrogate | {"test": read_test(entries)})
    return split


def read_test(entries):
    kind, column, threshold = (entries.one(name) for name in ("kind", "column", "threshold"))
    threshold = threshold if np.isfinite(threshold) else str(threshold)
    if kind == 1:
        return {"type": "threshold", "column": column, "threshold": threshold}
    if kind == 2:
        n_levels, other = entries.one("n_levels"), entries.one("other")
        table = {"levels": entries.several("level", n_levels), "branches": entries.several("branch", n_levels)}
        return {"type": "levels", "column": column, "other": None if other == -1 else other, **table}
    if kind == 4:
        return {"type": "intervals", "column": column, "cuts": entries.several("cut", entries.one("n_cuts"))}
    terms = []
    for _ in range(entries.one("n_terms")):
        term = {name: entries.one(f"term_{name}") for name in ("column", "coefficient", "importance", "level")}
        terms.append(term | {"level": None if term["level"] == -1 else term["level"]})
    return {"type": "linear", "terms": terms, "threshold": threshold}
