"""Alembic migrations of the product tables."""
