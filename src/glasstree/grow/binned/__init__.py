"""Growing from histograms, which can be summed over parts of a table wherever those are."""
