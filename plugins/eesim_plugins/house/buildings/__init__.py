"""The physics of a house."""
