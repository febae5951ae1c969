"""Changing a tree by hand. `estimators/base/draft.py` is its public face, and keeps the versions for undoing."""
