"""Torch networks and the shipped weights."""
