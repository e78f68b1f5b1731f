"""Figures, drawn from what `analysis` finds."""
