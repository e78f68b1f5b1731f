"""The exact posterior over a tabular world's rewards."""
