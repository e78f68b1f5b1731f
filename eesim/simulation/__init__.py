"""One run: a world, a user and an agent on one timeline."""
