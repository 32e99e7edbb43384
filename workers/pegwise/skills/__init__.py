"""Ways to insert a peg, on any cell."""
