"""The parts of a simulated person."""
