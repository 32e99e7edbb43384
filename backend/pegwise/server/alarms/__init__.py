"""Alarms: why a job ended early, what follows from it, and the guided way back to work."""
