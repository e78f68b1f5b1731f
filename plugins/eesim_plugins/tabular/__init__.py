"""Finite MDPs whose rewards the agent must ask about."""
