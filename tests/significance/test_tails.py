"""The logarithms of p-values, against SciPy's and against closed forms where those underflow."""

import math

import numpy as np
import pytest
from scipy import stats

from glasstree.kernels.plain import plain_version
from glasstree.kernels.tails import log_chi2_tail, log_f_tail
from glasstree.render.wording.significance import p_equation, p_text

chi2_tail = plain_version(log_chi2_tail.py_func)
f_tail = plain_version(log_f_tail.py_func)
CHANCES = [1 - 1e-9, 0.99, 0.6, 0.4, 0.05, 1e-4, 1e-12]


@pytest.mark.parametrize("df", [1, 2, 3, 10, 499, 100_000])
def test_chi_squared(df):
    for statistic in stats.chi2.isf([*CHANCES, 1e-250], df):
        assert chi2_tail(statistic, df) == pytest.approx(stats.chi2.logsf(statistic, df), rel=1e-8)


@pytest.mark.parametrize("df", [1, 2, 9, 499])
@pytest.mark.parametrize("error_df", [0.5, 1, 7.3, 100, 1e6])
def test_f(df, error_df):
    pytest.importorskip("scipy", "1.14", reason="the F tails of SciPy 1.13 are too rough to judge ours")
    for statistic in stats.f.isf(CHANCES, df, error_df):
        assert f_tail(statistic, df, error_df) == pytest.approx(stats.f.logsf(statistic, df, error_df), rel=1e-6)


def test_far_below_the_least_float():
    assert chi2_tail(1e6, 2) == pytest.approx(-5e5, rel=1e-14)
    assert f_tail(5e4, 2, 1e5) == pytest.approx(-5e4 * np.log(2), rel=1e-12)
    assert chi2_tail(0.0, 3) == f_tail(0.0, 3, 9) == 0


def test_p_values_in_words():
    texts = [p_text(math.log(p)) for p in (1, 0.05, 0.02349, 0.001, 5.44e-13, 9.97e-5)]
    assert texts == ["1.0", "0.050", "0.023", "0.0010", "5.4e-13", "1.0e-4"]
    assert p_text(math.log(3) - 500 * math.log(10)) == "3.0e-500"
    assert [p_equation(p) for p in (0.2, 0.0)] == ["p = 0.20", "p < 1e-300"]
