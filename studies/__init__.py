"""The studies behind every figure in the manual. `python -m studies` measures them."""
