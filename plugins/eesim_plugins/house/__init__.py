"""A house that is heated and cooled for the people in it."""
