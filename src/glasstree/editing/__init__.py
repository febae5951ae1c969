"""Changing a tree by hand. `estimators/draft.py` is the public face of this, and keeps the versions for undoing."""
