"""Synthetic samples: plausible extra rows, each between a real row and one of its near neighbours."""

import math
from collections.abc import Callable, Container

import numpy as np
import pandas as pd

from glasstree import progress
from glasstree.arrays import Array
from glasstree.data.dataset import Dataset
from glasstree.data.schema import Kind
from glasstree.grow.linear.space import possible_terms, term_values
from glasstree.grow.params import GrowthParams
from glasstree.language import tr_noop
from glasstree.tree.layout import BY_VALUE
from glasstree.workers import Workers

_NEIGHBOURS = 8
_POOL_SIZE = 3000  # rows among which a row's neighbours are sought, which keeps the time in proportion to the table
_SWAPPED = 0.4  # the share of categories and missing values that come from the neighbour, and the mean step toward it
_SCATTER = 0.5  # the standard deviation of each number, in steps
_CATEGORY_COORDINATE = 0.28  # two categories differ in two coordinates, so they are 0.4 of a column's ranks apart
_GRID = 100  # coordinates are rounded to small whole numbers, whose distances are exact however they are added up
_ROWS_AT_ONCE = 10_000
_VALUES_AT_ONCE = 2_000_000


@progress.step(share=0.25)  # of the time of teaching
def synthetic_samples(
    dataset: Dataset,
    params: GrowthParams,
    count: int,
    random: np.random.Generator,
    with_effects: Container[int] = (),
) -> tuple[Array, Array]:
    """The encoded samples, and the real row that each starts from. Every value is one that its column really has.

    `with_effects` are the high-cardinality columns that are more than noise.
    """
    neighbours = _neighbours(dataset.X, params, random)
    sources = _sources(dataset, count, random)
    choices = random.integers(neighbours.shape[1], size=count)
    partners = neighbours[sources, choices]
    if dataset.counts is not None:  # a case's nearest neighbours are the other cases of its row
        partners = np.where(choices < dataset.counts[sources] - 1, sources, partners)
    steps = random.uniform(0, 2 * _SWAPPED, count)

    X = np.empty((count, len(params.schema.columns)), order="F")
    columns_per_report = math.ceil(_VALUES_AT_ONCE / count)
    for position, column in enumerate(params.schema.columns):
        if position % columns_per_report == 0:
            progress.report(tr_noop("Making synthetic samples"), position / X.shape[1])
        if position not in params.high_cardinality:
            X[:, position] = _blend(dataset.X[:, position], column.kind, sources, partners, steps, random)

    # A rare category would mark the rows that started from one real row, and the tree could learn them by heart. So
    # it is drawn afresh. But where it has an effect, half of the rows keep it, and with it its ties to other columns.
    for position in params.high_cardinality:
        donors = random.permutation(sources)
        if position in with_effects:
            donors[::2] = sources[::2]
        X[:, position] = dataset.X[donors, position]
    return X, sources


@progress.step(share=0.4)
def answers_in_parts(ask: Callable[[Array], Array], X: Array, workers: Workers) -> Array:
    """A teacher's answers for all rows. It is asked about a part at a time, so that its copies of them stay small."""
    n_parts = max(math.ceil(len(X) / _ROWS_AT_ONCE), math.ceil(X.size / _VALUES_AT_ONCE))
    parts = np.array_split(X, min(n_parts, len(X)))

    def answers_of_part(index: int) -> Array:
        progress.report(tr_noop("Asking the teacher"), index / len(parts))
        return ask(parts[index])

    return np.concatenate(workers.map(answers_of_part, range(len(parts))))


def _blend(
    real_values: Array, kind: Kind, sources: Array, partners: Array, steps: Array, random: np.random.Generator
) -> Array:
    """One column of the samples.

    From a source of 10 and a partner of 20, a step of 0.4 gives about 14, and then the real value nearest to that.
    A category or a missing value is taken whole from one of the two.
    """
    of_source = real_values[sources]
    of_partner = real_values[partners]
    blended = np.where(random.random(len(sources)) < _SWAPPED, of_partner, of_source)
    distinct = np.unique(real_values[np.isfinite(real_values)])
    if kind is Kind.CATEGORY or not len(distinct):
        return blended
    scattered_steps = steps + random.normal(0, _SCATTER, len(sources))
    with np.errstate(all="ignore"):
        between = of_source + (of_partner - of_source) * scattered_steps
    midpoints = distinct[:-1] / 2 + distinct[1:] / 2
    nearest = distinct[midpoints.searchsorted(between)]
    return np.where(np.isfinite(between), nearest, blended)


def _sources(dataset: Dataset, count: int, random: np.random.Generator) -> Array:
    """Draw `count` real rows in random order, so that every case comes up about equally often."""
    turns = random.permutation(count)
    if dataset.counts is None:
        return random.permutation(len(dataset))[turns % len(dataset)]
    evenly_spaced_cases = (turns + 0.5) * (dataset.n_cases / count)
    return np.asarray(dataset.counts.cumsum().searchsorted(evenly_spaced_cases))


@progress.step(share=0.5)
def _neighbours(X: Array, params: GrowthParams, random: np.random.Generator) -> Array:
    """Each row's nearest rows. Distances are between ranks, so that no column's units or outliers count."""
    n_rows = len(X)
    n_neighbours = max(min(_NEIGHBOURS, n_rows - 1), 1)
    ranked_columns = [place for place, column in enumerate(params.schema.columns) if column.kind is not Kind.CATEGORY]
    ranks = pd.DataFrame(X[:, ranked_columns]).rank().to_numpy() / n_rows
    ranks = np.nan_to_num(ranks, nan=0.5)
    terms = possible_terms(params, X)
    category_terms = terms[(terms["level"] != BY_VALUE) & ~np.isin(terms["column"], ranked_columns)]

    neighbours = np.empty((n_rows, n_neighbours), int)
    pools = np.array_split(random.permutation(n_rows), math.ceil(n_rows / _POOL_SIZE))
    for index, pool in enumerate(pools):
        progress.report(tr_noop("Finding each row's neighbours"), index / len(pools))
        indicators = term_values(category_terms, X, pool)
        points = np.rint(_GRID * np.hstack([ranks[pool], _CATEGORY_COORDINATE * indicators]))
        # These are squared distances, less a term that is the same along each row.
        distances = (points * points).sum(axis=1) - 2 * points @ points.T
        distances += np.arange(len(pool)) / len(pool)  # which breaks ties
        np.fill_diagonal(distances, np.inf)
        nearest = distances.argpartition(n_neighbours - 1, axis=1)[:, :n_neighbours]
        neighbours[pool] = pool[np.sort(nearest, axis=1)]
    return neighbours
