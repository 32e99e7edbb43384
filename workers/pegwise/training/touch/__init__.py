"""The touch skill's three stages: peg-out, reversed demonstrations, peg-in."""
