"""The flat arrays of a tree, the model that holds them, and the views that people read."""
