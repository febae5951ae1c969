"""The words for conditions, rates, tests and scores, which read the same in every output."""
