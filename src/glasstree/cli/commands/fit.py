"""`glasstree fit`: fit a model to a table, print it, and estimate its score."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glasstree import progress
from glasstree.cli.cluster import running
from glasstree.cli.console import note, print_json, write_result
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import (
    Algorithm,
    AsJson,
    Cluster,
    Data,
    Learner,
    ModelOutput,
    Picture,
    Problem,
    Reading,
    option,
)
from glasstree.cli.outputs import check_format, choose_format
from glasstree.errors import InputError, collecting_warnings
from glasstree.file_types import COMPACT_MODEL, HTML, MODEL
from glasstree.language import tr, tr_noop

if TYPE_CHECKING:
    import pandas as pd

    from glasstree.cli.building import Setup
    from glasstree.estimators.base.fitted import TreeEstimator
    from glasstree.tree.history import Rounding

_MAX_CELLS_FOR_ESTIMATE = 250_000  # up to so many rows × columns, an estimate takes only seconds; see its help
_MAX_LOSS_HELP = tr_noop(
    "With --round, let rows move for rounder thresholds, as long as the training score gets worse by at most this "
    "much, such as 0.005 of AUC. The estimate repeats the rounding on each fold."
)


@command_help(
    tr_noop("Grow, prune and print a tree, with an estimate of its score."),
    tr_noop(
        "If the default pruning leaves a single leaf for two classes, it fits again with the rarer class as the event."
    ),
    example="glasstree fit penguins.csv --target species -o model.json",
)
def fit(
    *,
    data: Data,
    problem: Problem,
    learner: Learner,
    rounds_thresholds: Annotated[
        bool,
        typer.Option("--round", help=tr_noop("Make each threshold the shortest decimal that moves no training row.")),
    ] = False,
    max_loss: Annotated[float | None, option("X", _MAX_LOSS_HELP, min=0)] = None,
    estimate: Annotated[
        bool | None,
        typer.Option(
            help=tr_noop(
                "Whether to estimate the score on unseen rows by cross-validation. By default this is done "
                "for tables of up to 250,000 cells."
            ),
            show_default=False,
        ),
    ] = None,
    stability: Annotated[
        bool,
        typer.Option(
            "--stability",
            help=tr_noop("Also fit on 100 random halves of the rows, to show how much of the tree stands."),
        ),
    ] = False,
    output: ModelOutput = None,
    report: Annotated[
        Path | None, option("FILE.html", tr_noop("Also write a report on the model, as a web page."))
    ] = None,
    picture: Picture = None,
    as_json: AsJson = False,
    cluster: Cluster,
    reading: Reading,
) -> None:
    from glasstree.cli import building, builtin, keeping, pictures, refitting, reports
    from glasstree.estimators.base.stability import check_can_refit, stability_of
    from glasstree.estimators.fits.scoring import cross_validate

    rounding = _rounding(rounds_thresholds, max_loss)
    sources = [data, learner.validation]
    _check_outputs(sources, output, report, picture)
    on_dask = cluster.is_requested
    if on_dask and estimate:
        raise InputError(tr("--estimate cannot run on Dask. Keep a file aside, and score it with glasstree evaluate."))
    if on_dask and rounds_thresholds:
        message = tr("--round needs each node's rows in one place, so it cannot run on Dask. Leave it out.")
        raise InputError(message)
    if on_dask and stability:
        raise InputError(tr("--stability cannot run on Dask. Run glasstree stability on a sample that fits in memory."))
    if on_dask:  # before the cluster starts, which takes seconds
        builtin.check_not_on_dask(data)
        problem = builtin.complete_problem(data, problem)
        _check_can_grow_on_dask(problem, learner)
    table_name = tr("standard input") if str(data) == "-" else data.absolute().name

    cluster_context = running(cluster) if on_dask else nullcontext()
    with cluster_context:
        with collecting_warnings() as table_warnings:  # the model keeps them
            if on_dask:
                setup = _prepare_on_dask(data, problem, learner, reading)
                should_estimate = False
            else:
                setup = building.prepare(data, problem, learner, reading, rounding)
                is_small = setup.prepared.dataset.X.size <= _MAX_CELLS_FOR_ESTIMATE
                should_estimate = (is_small and setup.book_validation is None) if estimate is None else estimate
                setup.prepared.warn_of_duplicates(estimating=should_estimate)
        if picture is not None:
            building.require_single_tree(setup.prepared, "--picture")
        if max_loss is not None:
            building.require_single_tree(setup.prepared, "--max-loss")
        if stability:
            check_can_refit(setup.prepared)

        # The fit and its estimate are one job. Otherwise the fit and the saving each have their own time left.
        share_of_fit = setup.prepared.share_beside_estimate if should_estimate else 1.0
        with progress.step() if should_estimate else nullcontext():
            with progress.step(share=share_of_fit):
                setup, tree_warnings = refitting.fit_or_rank(setup, learner, table_warnings)
            estimator = setup.estimator
            prepared = setup.prepared
            estimator._keep_warnings(
                keeping.without_folders(table_warnings, sources), keeping.without_folders(tree_warnings, sources)
            )
            cross_validation = None
            if should_estimate:
                with keeping.saving_around(estimator, output), progress.step(share=1 - share_of_fit):
                    cross_validation = cross_validate(prepared)
                    estimator._keep_estimate(None if cross_validation is None else cross_validation.stored)
            else:
                keeping.save(estimator, output)
        with collecting_warnings() as warnings_of_refits:
            stability_found = stability_of(estimator, prepared) if stability else None
        page = ""
        if report is not None:
            training_in_memory = None if on_dask else prepared
            with progress.step(tr_noop("Making the report")):
                page = estimator._report(
                    training_in_memory, cross_validation, table_name, warnings_of_refits, stability_found
                )

    intervals = None
    held_out = prepared.validation
    if held_out is not None:
        intervals = reports.interval_scores(estimator._fitted_model, held_out.X, held_out.y, held_out.weights)
    if as_json:
        validation_fields = {} if intervals is None else {"validation_intervals": intervals._asdict()}
        stability_fields = {} if stability_found is None else {"stability": reports.stability_json(stability_found)}
        print_json(reports.training_json(estimator, prepared) | validation_fields | stability_fields)
    else:
        print(prepared.described(table_name, estimator._fitted_model), end="\n\n")
        print(reports.screen_text(estimator, is_saved=output is not None), flush=True)
        if cross_validation is not None:
            print(f"\n{cross_validation.text}", flush=True)
        elif estimate is None and setup.book_validation is not None:
            print(f"\n{_validation_score_text(estimator, *setup.book_validation)}")
        elif estimate is None and not should_estimate and not on_dask:
            note(tr("The table is large, so its score on unseen rows was not estimated. Add --estimate for that."))
        if intervals is not None:
            print(f"\n{intervals.text(tr('the validation rows'))}", flush=True)
        if stability_found is not None:
            print(f"\n{stability_found}", flush=True)
    if rounds_thresholds and max_loss is None:  # otherwise the tree says how many moved
        note(tr("The thresholds are rounded, and no training row moved."))
    if output is not None:
        note(tr("Saved {path}", path=output))
    if report is not None:
        write_result(page, report)
    if picture is not None:
        pictures.write_tree(estimator, picture)


def _rounding(rounds_thresholds: bool, max_loss: float | None) -> "Rounding | None":
    from glasstree.tree.history import Rounding

    if max_loss is None:
        return Rounding() if rounds_thresholds else None
    if not rounds_thresholds:
        raise InputError(tr("--max-loss goes with --round. Add that, or leave it out."))
    return Rounding(max_loss)


def _validation_score_text(estimator: "TreeEstimator", X: "pd.DataFrame", y: "pd.Series[Any]") -> str:
    """The book judges its tree on these rows. Cross-validating its few training rows would only confuse."""
    import numpy as np

    from glasstree.data.targets import target_columns
    from glasstree.explain.predictions import model_predictions
    from glasstree.render.wording.summary import scores_text

    model = estimator._fitted_model
    actual = model.task.encode(target_columns(y, len(y)))
    predictions = model_predictions(model, estimator._encode(X), actual, np.ones(len(y)), counts=None)
    return scores_text(model.task, predictions, tr("the validation rows"), ranking_first=model.task.event is not None)


def _check_outputs(sources: list[Path | None], output: Path | None, report: Path | None, picture: Path | None) -> None:
    """No file may overwrite a source or another output, and each name must suit its format."""
    from glasstree.cli import inputs, pictures

    inputs.check_output(output, *sources)
    inputs.check_output(report, *sources, output)
    inputs.check_output(picture, *sources, output, report)
    choose_format("-o", output, [MODEL, COMPACT_MODEL])
    check_format("--report", report, HTML)
    pictures.check_picture("--picture", picture)


def _check_can_grow_on_dask(problem: Problem, learner: Learner) -> None:
    """These trees need each node's own rows, and the workers send only histograms."""
    if problem.duration is not None:
        flag = "--duration"
    elif learner.algorithm in (Algorithm.CTREE, Algorithm.CHAID):
        flag = f"--algorithm {learner.algorithm}"
    else:
        return
    message = tr(
        "{flag} needs the rows in one place, so it cannot run on Dask. Leave out --dask and --scheduler, and fit on "
        "one file that fits in memory.",
        flag=flag,
    )
    raise InputError(message)


def _prepare_on_dask(data: Path, problem: Problem, learner: Learner, reading: Reading) -> "Setup":
    from glasstree.cli import folders

    return folders.prepare(data, problem, learner, reading)
