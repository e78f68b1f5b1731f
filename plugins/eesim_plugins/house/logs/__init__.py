"""Reading the log of a building: its temperatures, and what its equipment did."""
