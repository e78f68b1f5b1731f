"""Choosing the best of some alternatives by measuring them."""
