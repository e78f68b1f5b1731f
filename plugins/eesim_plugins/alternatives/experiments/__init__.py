"""The beliefs and policies for alternatives, driving real experiments."""
