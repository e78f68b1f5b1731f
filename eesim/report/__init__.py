"""One HTML page about a study."""
