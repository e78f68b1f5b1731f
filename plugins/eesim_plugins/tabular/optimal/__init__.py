"""Planning over beliefs: Perrault and Boutilier's Theorem 1."""
