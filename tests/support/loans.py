"""Seeded loans from one population, with gaps, weights, a rare default and a skewed loss."""

import numpy as np
import pandas as pd

FEATURES = ["debt", "late", "purpose"]
SMALL_TREE = {"pruning": None, "max_leaf_nodes": 8, "min_samples_leaf": 40}


def loans(seed, n_rows=2000):
    random = np.random.default_rng(seed)
    debt = random.random(n_rows).round(2)
    late = random.poisson(0.6, n_rows)
    purpose = random.choice(["car", "home", "shop"], n_rows)
    log_odds = -4 + 3 * debt + 0.7 * late + 0.8 * (purpose == "shop")
    defaults = random.random(n_rows) < 1 / (1 + np.exp(-log_odds))
    return pd.DataFrame(
        {
            "debt": np.where(random.random(n_rows) < 0.1, np.nan, debt),
            "late": late,
            "purpose": purpose,
            "status": np.where(defaults, "bad", "good"),
            "defaulted": defaults.astype(int),
            "loss": np.exp(log_odds + 6 + random.normal(size=n_rows)).round(2),
            "weight": random.choice([0.5, 1, 4], n_rows),
            "cases": random.integers(1, 4, n_rows),
        }
    )
