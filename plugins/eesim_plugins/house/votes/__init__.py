"""Real people's votes: reading them, fitting a population to them, and scoring beliefs on them."""
