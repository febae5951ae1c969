"""The files that the page offers. They are made in memory, and the browser saves them."""

from base64 import b64encode
from collections.abc import Callable
from typing import Any, NamedTuple, assert_never

from glasstree import progress
from glasstree.editor.requests import Download, item_at
from glasstree.errors import InputError, MissingExtraError
from glasstree.estimators.base.draft import Draft
from glasstree.estimators.base.segments import segmentation_of, workbook_of
from glasstree.language import tr, tr_noop
from glasstree.render.page_data import Data


class _File(NamedTuple):
    name: str
    content: str | bytes
    remark: str | None = None


@progress.step(tr_noop("Making the file"))
def download_data(draft: Draft[Any], request: Download) -> Data:
    name, content, remark = _file(draft, request)
    encoded = content.encode() if isinstance(content, str) else content
    return {"name": name, "base64": b64encode(encoded).decode(), "remark": remark}


def _file(draft: Draft[Any], request: Download) -> _File:
    estimator = draft.model
    training = draft._source.training_table
    match request.form:
        case "sql":
            has_classes = draft._data.task.has_probabilities
            query = estimator.to_sql(request.table, request.dialect, proba=has_classes, leaf=True, check=training.X)
            return _File("tree.sql", query, _checking_remark(request.dialect))
        case "pmml":
            return _File("tree.pmml", estimator.to_pmml())
        case "workbook":
            return _File("segments.xlsx", _workbook(draft, request.class_code))
        case "svg":
            return _picture("tree.svg", estimator.to_svg)
        case "png":
            return _picture("tree.png", estimator.to_png)
        case "script":
            remark = tr("Where you grew the tree or took the best split, other rows can give the script other splits.")
            return _File("edits.py", draft.to_script(), remark)
        case "report":
            page = estimator._report(draft._source.prepared, None, tr("Training rows"))
            return _File("report.html", page)
        case _:
            assert_never(request.form)


def _picture(name: str, draw: Callable[..., str | bytes]) -> _File:
    try:
        return _File(name, draw(max_depth=None))
    except MissingExtraError:
        raise
    except InputError:
        return _File(name, draw(max_depth="auto"), tr("The whole tree is too large for this picture, so it is folded."))


def _checking_remark(dialect: str) -> str:
    if dialect == "sqlite":
        return tr("The query was run on all the training rows, and agrees with the tree on each.")
    return tr("The query's SQLite form was run on all the training rows, and agrees with the tree on each.")


def _workbook(draft: Draft[Any], class_code: int | None) -> bytes:
    estimator = draft.model
    event = None if class_code is None else item_at(draft._data.task.targets[0].classes, class_code)
    segmentation = segmentation_of(estimator._fitted_model, event)
    validation = draft._source.validation_table
    files = [] if validation.X is None else [estimator._monitor(segmentation, tr("Validation"), *validation)]
    return workbook_of(estimator, segmentation, files)
