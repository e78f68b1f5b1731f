"""Query policies that suit any world."""
