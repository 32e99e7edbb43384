"""One person controls a cell at a time."""
