"""Searching for an agent's best options."""
