"""The knowledge gradient and its baselines."""
