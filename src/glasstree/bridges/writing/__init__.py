"""From a model to a fitted estimator or pipeline of scikit-learn."""
