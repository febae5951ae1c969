"""The picture of a tree: what is in each box, where the boxes go, and the forms that it is written in."""
