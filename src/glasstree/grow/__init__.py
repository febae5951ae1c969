"""Growing: the rules that make an algorithm, and the one driver that follows them."""
