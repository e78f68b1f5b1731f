"""The agent's model of the house, and planning with it."""
