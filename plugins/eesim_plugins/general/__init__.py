"""Models that suit any world."""
