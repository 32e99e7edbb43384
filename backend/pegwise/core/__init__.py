"""Schemas, settings, tables and the job queue."""
