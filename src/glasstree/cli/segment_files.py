"""The files of `glasstree segments`: reading the new tables, and writing the result."""

import json
from pathlib import Path

import pyarrow as pa

from glasstree.cli import inputs
from glasstree.cli.console import write_result
from glasstree.cli.evaluation_rows import ColumnNames, read_table_for
from glasstree.cli.limits import Verdict
from glasstree.cli.options import Reading
from glasstree.errors import InputError
from glasstree.estimators.base.fitted import TreeEstimator
from glasstree.estimators.base.segments import SegmentsMixin, segmentation_of, workbook_of
from glasstree.explain.segments.monitoring import Monitoring
from glasstree.explain.segments.segmentation import Segmentation
from glasstree.file_types import JSON, TEXT, TSV, XLSX, Format
from glasstree.language import tr
from glasstree.render.segments.fields import files_frame, segments_json
from glasstree.render.segments.text import findings_text, segments_text
from glasstree.render.segments.workbook import Setting
from glasstree.tables.typed_names import levels_meant
from glasstree.tables.writing import delimited


def segmentation_for(estimator: TreeEstimator, event: str | None) -> Segmentation:
    """`event` is a class as the user typed it."""
    model = estimator._fitted_model
    target = model.task.targets[0]
    return segmentation_of(model, None if event is None else levels_meant([event], target.levels)[0])


def monitor_file(
    estimator: TreeEstimator, segmentation: Segmentation, path: Path, reading: Reading, names: ColumnNames
) -> Monitoring:
    assert isinstance(estimator, SegmentsMixin)
    estimator.set_params(unseen="ignore")  # New categories are among the findings, and must not stop the job.
    model = segmentation.model
    table = inputs.open_file(path, reading, model.schema.conventions)
    name = table.raw.source.name
    try:
        labelled = read_table_for(table, model, names, needs_target=False)
        return estimator._monitor(segmentation, name, *labelled.all_rows())
    except InputError as error:
        if name in str(error):
            raise
        message = tr("{file}: {message}", file=name, message=error)  # There may be several files.
        raise InputError(message) from error


def write(
    estimator: TreeEstimator,
    segmentation: Segmentation,
    files: list[Monitoring],
    verdict: Verdict,
    settings: list[Setting],
    output: Path | None,
    file_format: Format,
) -> None:
    """If the tables go to a file, what the new rows show is still printed."""
    problems = [*verdict.failures, *verdict.obstacles]
    if file_format == TEXT:
        write_result(segments_text(segmentation, files, estimator._title), output)
    elif file_format == JSON:
        document = segments_json(segmentation, files) | {"failures": problems}
        write_result(json.dumps(document, indent=2, allow_nan=False), output)
    elif file_format == XLSX:
        write_result(workbook_of(estimator, segmentation, files, settings, problems), output)
    else:
        frame = files_frame(segmentation, files)
        columns = {name: pa.array(frame[name].tolist(), from_pandas=True) for name in frame.columns}
        content, _ = delimited(columns, "\t" if file_format == TSV else ",", guard=True)
        write_result(content, output)
    if output is not None and files:
        print(findings_text(segmentation, files))
