"""Ridge regression whose memory is in proportion to the table, however wide that is."""

import numpy as np

from glasstree.arrays import Array


def ridge_coefficients(points: Array, weights: Array, outcomes: Array, ridge: float) -> Array:
    """The (terms, outcomes) solution of (XᵀWX + ridge) B = XᵀWY. `points` is (terms, rows), and so is Xᵀ.

    With more terms than rows, it solves the dual system, which has an equation for each row.
    """
    n_terms, n_rows = points.shape
    weighted_points = points * weights
    if n_terms <= n_rows:
        gram = weighted_points @ points.T
        return np.linalg.solve(gram + ridge * np.eye(n_terms), weighted_points @ outcomes)
    row_products = points.T @ weighted_points
    return np.asarray(weighted_points @ np.linalg.solve(row_products + ridge * np.eye(n_rows), outcomes))
