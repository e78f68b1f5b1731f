"""Readings over time in a file: what weather and price files have in common."""
