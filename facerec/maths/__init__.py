"""Subspaces, exact search and metrics, on NumPy alone."""
