"""Beliefs about a person's thermal comfort."""
