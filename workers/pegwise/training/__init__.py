"""Gymnasium environments and training in simulation."""
