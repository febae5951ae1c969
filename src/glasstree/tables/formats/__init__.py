"""One reader for each format of file. `tables/opening.py` chooses among them."""
