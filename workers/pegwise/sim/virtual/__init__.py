"""A UR controller on the wire, backed by the simulated cell in real time."""
