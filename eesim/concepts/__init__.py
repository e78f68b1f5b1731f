"""The nouns of the model, and the interfaces that plugins fill in."""
