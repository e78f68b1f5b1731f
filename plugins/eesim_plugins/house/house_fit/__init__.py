"""Fitting a building to its log."""
