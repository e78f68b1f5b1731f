"""Running an agent in a real home, through Home Assistant."""
