"""Planners that keep their spending within a bound."""
