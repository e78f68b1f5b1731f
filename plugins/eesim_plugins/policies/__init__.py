"""Query policies."""
