"""Asking for jobs, following them and ending them."""
