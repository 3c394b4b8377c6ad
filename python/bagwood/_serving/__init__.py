"""Scoring in a service. It imports NumPy only."""
