"""Fitting people to real votes."""
