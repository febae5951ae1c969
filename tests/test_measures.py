import pytest

import glasstree as gt
from glasstree import measures


def test_values_that_can_be_worked_out_by_hand():
    assert (measures.entropy([2, 1, 1]), measures.gini([2, 1, 1]), measures.error_rate([2, 1, 1])) == (1.5, 0.625, 0.5)
    assert measures.conditional_entropy([[1, 1], [2, 0]]) == 0.5
    assert measures.squared_error([0, 4], [3, 1]) == 12


def test_empty_nodes_and_single_branches_are_zero():
    assert measures.entropy([0, 0]) == measures.gini([0, 0]) == measures.error_rate([0, 0]) == 0
    assert measures.gain_ratio([[3, 4]]) == measures.squared_error([]) == 0


@pytest.mark.parametrize("counts", [["yes", "no"], [1, -1], [], 3, [1, float("nan")]], ids=str)
def test_anything_but_counts_is_refused(counts):
    with pytest.raises(gt.InputError, match="Give counts"):
        measures.entropy(counts)
