"""Converting models. `reading/` makes ours from scikit-learn's, and `writing/` makes scikit-learn's from ours."""
