"""The working with each figure derived as a textbook would: the formula with the numbers put in, and then the result.

A result is the figure that the grower or the pruning method used. The formula before it is built apart from that, from
the rows, so a reader who works it out checks the fit.
"""
