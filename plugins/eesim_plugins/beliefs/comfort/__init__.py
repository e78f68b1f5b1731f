"""A belief about comfort: curves over the indoor temperature, under several hypotheses."""
