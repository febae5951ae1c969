"""`glasstree stability`: how much of a tree would stand on another sample."""

from pathlib import Path
from typing import Annotated

from glasstree.cli.console import print_json
from glasstree.cli.help_pages import command_help
from glasstree.cli.options import AsJson, Data, Learner, Problem, Reading, option
from glasstree.errors import collecting_warnings
from glasstree.language import tr_noop


@command_help(
    tr_noop("Show how much of a tree would stand on another sample."),
    tr_noop(
        "It fits the tree that fit would, and then fits it again on random halves of the rows, or of the groups. It "
        "reports how often each column is used, how far each cut moves, and how well the predictions agree."
    ),
    example="glasstree stability penguins.csv --target species",
)
def stability(
    *,
    data: Data,
    problem: Problem,
    learner: Learner,
    resamples: Annotated[int, option("N", tr_noop("The number of trees to fit. The default is 100."), min=2)] = 100,
    plot: Annotated[
        Path | None, option("FILE", tr_noop("Also plot the columns and the cuts, in a .png, .svg or .pdf file."))
    ] = None,
    as_json: AsJson = False,
    reading: Reading,
) -> None:
    from glasstree.cli import building, inputs, pictures, refitting, reports
    from glasstree.estimators.base.stability import check_can_refit, stability_of

    inputs.check_output(plot, data, learner.validation)
    pictures.check_picture("--plot", plot, is_plot=True)
    with collecting_warnings() as table_warnings:
        setup = building.prepare(data, problem, learner, reading)
        check_can_refit(setup.prepared)
        setup.prepared.warn_of_duplicates(estimating=True)
    setup, _ = refitting.fit_or_rank(setup, learner, table_warnings)
    result = stability_of(setup.estimator, setup.prepared, resamples)
    if as_json:
        print_json(reports.stability_json(result))
    else:
        print(result, flush=True)
    if plot is not None:
        pictures.write_plot(result.plot().axes[0], plot)
