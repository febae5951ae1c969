"""Growing a tree on a sparse table, at a cost in proportion to the values that are not zero.

It is the tree that the dense table would give, because the same scans and the same choice decide on every test.
`kernels/sparse_lists.py` describes the lists, and the *runs* that they consist of.
"""
