"""The limits that a scheduled `glasstree segments` holds new files to. One that cannot be checked never passes."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from glasstree.cli.console import warning
from glasstree.cli.options import option
from glasstree.errors import InputError
from glasstree.language import tr, tr_noop

if TYPE_CHECKING:
    from glasstree.explain.segments.monitoring import Monitoring


@dataclass
class Verdict:
    """Both lists hold sentences."""

    failures: list[str] = field(default_factory=list)  # the limits that were broken, for status 1
    obstacles: list[str] = field(default_factory=list)  # why a limit could not be checked, for status 2


@dataclass(frozen=True)
class Limits:
    """When to exit with status 1."""

    max_psi: Annotated[
        float | None,
        option("X", tr_noop("Exit with status 1 if a table's population stability index is above this."), min=0),
    ] = None
    min_auc: Annotated[
        float | None,
        option("X", tr_noop("Exit with status 1 if a table with outcomes has an AUC below this."), min=0, max=1),
    ] = None

    @property
    def by_flag(self) -> dict[str, float | None]:
        return {"--max-psi": self.max_psi, "--min-auc": self.min_auc}

    def check_usable(self, n_segments: int, has_auc: bool) -> None:
        for flag, limit in self.by_flag.items():
            if limit is not None and not math.isfinite(limit):
                raise InputError(tr("{flag} must be a finite number, not {limit}.", flag=flag, limit=limit))
        if self.max_psi is not None and n_segments == 1:
            message = tr(
                "--max-psi cannot be checked, since a tree of one leaf has a PSI of 0 on any rows. Fit a "
                "larger tree, such as with --event."
            )
            raise InputError(message)
        if self.min_auc is not None and not has_auc:
            raise InputError(tr("--min-auc cannot be checked, since a model of amounts has no AUC. Leave it out."))

    def judge(self, files: list["Monitoring"]) -> Verdict:
        verdict = Verdict()
        for file in files:
            if self.max_psi is not None and file.psi > self.max_psi:
                psi = _unlike(file.psi, self.max_psi)
                failure = tr(
                    "{file} fails: its PSI of {psi} is above --max-psi {limit}.",
                    file=file.name,
                    psi=psi,
                    limit=self.max_psi,
                )
                verdict.failures.append(failure)
        if self.min_auc is not None:
            _judge_auc(files, self.min_auc, verdict)
        return verdict


def _judge_auc(files: list["Monitoring"], min_auc: float, verdict: Verdict) -> None:
    """The latest file often has no outcomes yet, so such a file is passed over if another has some."""
    if all(file.outcomes is None for file in files):
        obstacle = tr(
            "--min-auc cannot be checked, since no table has outcomes. Name their column with --target, or leave "
            "--min-auc out."
        )
        verdict.obstacles.append(obstacle)
        return
    for file in files:
        if file.outcomes is None:
            warning(tr("--min-auc was not checked on {file}, which has no outcomes.", file=file.name))
        elif file.auc is None:
            obstacle = tr(
                "--min-auc cannot be checked on {file}, since AUC needs rows both with and without the event. "
                "Check its outcomes, or leave it out.",
                file=file.name,
            )
            verdict.obstacles.append(obstacle)
        elif file.auc < min_auc:
            auc = _unlike(file.auc, min_auc)
            failure = tr(
                "{file} fails: its AUC of {auc} is below --min-auc {limit}.", file=file.name, auc=auc, limit=min_auc
            )
            verdict.failures.append(failure)


def _unlike(figure: float, limit: float) -> str:
    """The figure with three decimals, or in full if rounding would take it to the limit or past it."""
    rounded = round(figure, 3)
    is_on_the_same_side = (rounded - limit) * (figure - limit) > 0
    return f"{rounded:.3f}" if is_on_the_same_side else str(figure)
