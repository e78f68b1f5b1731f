"""Choosing among alternatives by measuring them (Wang, Wang and Powell, ICML 2016)."""
