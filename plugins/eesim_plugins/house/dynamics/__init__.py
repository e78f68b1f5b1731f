"""Agents' models of the building."""
