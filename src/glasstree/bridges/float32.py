"""scikit-learn's trees round each value to float32, and then compare it with a float64 threshold."""

import numpy as np

from glasstree.arrays import Array

LARGEST = float(np.finfo(np.float32).max)  # scikit-learn refuses values beyond it


def rounded(values: Array) -> Array:
    """The nearest float32 to each value, as a float64."""
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)


def largest_passing(thresholds: Array) -> Array:
    """For each threshold, the largest float64 that is at most that threshold once it is rounded to float32.

    The float32 after 2.5 is 2.50000024. All values up to halfway, 2.50000012, are rounded to 2.5, and so pass.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = thresholds.astype(np.float32)
        last = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        halfway = (last.astype(np.float64) + np.nextafter(last, np.float32(np.inf))) / 2
    # A value exactly halfway is rounded to the even one of its neighbours.
    largest = np.where(rounded(halfway) == last, halfway, np.nextafter(halfway, -np.inf))
    return np.where(thresholds >= LARGEST, np.inf, largest)
