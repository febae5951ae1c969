"""The few dense columns that serve as templates for all the columns of a sparse table."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glasstree.arrays import Array
from glasstree.grow.params import GrowthParams, count_categories
from glasstree.kernels.layout import PASSED_OVER

_N_CONSTRAINTS = 3  # -1, 0 and 1


class Templates(NamedTuple):
    """A scan knows a column only by its number of categories and its monotonic constraint.

    So there is one template for each combination of these, and a table of numbers without constraints has just one.
    """

    params: GrowthParams  # for a table of only the templates
    by_column: Array  # the template of each real column
    constraints: Array  # by real column

    def pass_over_others(self, columns: Array, candidates: Array) -> None:
        """Let each node of the candidates use only the template of its own real column."""
        if candidates.shape[1] > 1:
            candidates["position"] = PASSED_OVER
            candidates["position"][np.arange(len(columns)), self.by_column[columns]] = 0


def templates_for(params: GrowthParams) -> Templates:
    schema = params.schema
    constraints = np.zeros(len(schema.columns), np.int8)
    constraints[: len(params.monotonic_cst)] = params.monotonic_cst
    if schema.all_numbers and not params.monotonic_cst:
        examples, by_column = np.array([0]), np.zeros(len(schema.columns), np.intp)
    else:
        combinations = np.array(count_categories(schema)) * _N_CONSTRAINTS + constraints
        _, examples, by_column = np.unique(combinations, return_index=True, return_inverse=True)
    narrow_params = replace(
        params,
        schema=replace(schema, columns=tuple(schema.columns[column] for column in examples.tolist())),
        monotonic_cst=tuple(constraints[examples].tolist()) if params.monotonic_cst else (),
        root_column=None if params.root_column is None else int(by_column[params.root_column]),
    )
    return Templates(narrow_params, by_column, constraints)
