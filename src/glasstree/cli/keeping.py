"""What `glasstree fit` keeps: a model file that outlasts a stopped estimate, with warnings that name no folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from glasstree import progress
from glasstree.file_types import COMPACT_MODEL
from glasstree.language import tr_noop

if TYPE_CHECKING:
    from glasstree.estimators.base.fitted import TreeEstimator
    from glasstree.tree.model import Model

_MAX_NODES_SAVED_TWICE = 200_000  # as JSON, so many take about a second


def save(estimator: "TreeEstimator", output: Path | None) -> None:
    if output is not None:
        with progress.step(tr_noop("Saving the model"), share=0.0):
            estimator.save(output)


@contextmanager
def saving_around(estimator: "TreeEstimator", output: Path | None) -> Iterator[None]:
    """Save the model with what the block adds to it. If the block fails or is stopped, the model is saved without.

    If it can be, the file is written before the block too, so that not even a killed process loses the model.
    """
    model = estimator._fitted_model
    if output is not None and _can_be_written_twice(output) and not _is_slow_to_save(model, output):
        save(estimator, output)
        yield
        save(estimator, output)
        return
    try:
        yield
    finally:
        save(estimator, output)


def _can_be_written_twice(path: Path) -> bool:
    """A pipe or a device cannot. Nor can a link such as /dev/stdout, which loses its file when that is replaced."""
    return not path.is_symlink() and (path.is_file() or not path.exists())


def _is_slow_to_save(model: "Model", path: Path) -> bool:
    """A large forest takes longer to write as JSON than to fit."""
    if model.kind != "forest" or path.suffix.lower() in COMPACT_MODEL.suffixes:
        return False
    return sum(len(tree) for tree in model.trees) > _MAX_NODES_SAVED_TWICE


def without_folders(warnings: Iterable[str], sources: Iterable[Path | None]) -> list[str]:
    """Name the sources in these warnings without their folders, since model files and reports are passed on."""
    paths = [source for source in sources if source is not None]
    paths += [path.resolve() for path in paths]  # the files of a Delta table are named so
    # A warning may also name a file beside a source, as rows.names is beside rows.data, or a file inside it.
    stems = [_without_suffixes(path) for path in paths if path.name]
    stems.sort(key=lambda stem: len(str(stem)), reverse=True)  # one may lie inside another
    texts = list(warnings)
    for stem in stems:
        texts = [text.replace(str(stem), stem.name) for text in texts]
    return texts


def _without_suffixes(path: Path) -> Path:
    return path.parent / (path.name.partition(".")[0] or path.name)
