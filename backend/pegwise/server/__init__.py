"""The HTTP API and the built console."""
