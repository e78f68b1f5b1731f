"""Classifiers and lookup tables."""
