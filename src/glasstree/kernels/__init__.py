"""All compiled code. Start with `layout.py`, which describes the data that the kernels share.

Kernels check no index and allocate nothing: their callers do both, so many arguments are scratch space or outputs.
Each compiled function adds about a tenth of a second to the first fit. That is why a long kernel is divided by
comments where plain Python would be divided into functions.

Small jobs run the same source as plain Python, as `switch.py` decides. So some hot loops call `int` or `float` on
what they read. That costs nothing when compiled, and Python is quicker with its own numbers than with NumPy's.

Growing      sorting → summary → cuts, levels, grouping or medians → chance → choice → surrogates → partition
Predicting   router
Sparse X     sparse_lists → screening → zero_blocks, which feed the kernels for growing; sparse_rows for predicting
Pruning      weakest_link, error_based, shape
Linear tests points → linear_fits → lines or buckets → penalties
Others       covers (rule sets), drawing (forests), histograms (binning)
"""
