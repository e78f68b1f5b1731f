"""A building that the EnergyPlus engine simulates."""
