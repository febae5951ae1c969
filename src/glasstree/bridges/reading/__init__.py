"""From a fitted estimator or pipeline of scikit-learn to a model."""
