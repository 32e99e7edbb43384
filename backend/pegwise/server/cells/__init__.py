"""Cells: their state, Stop and Reset, and the live view."""
