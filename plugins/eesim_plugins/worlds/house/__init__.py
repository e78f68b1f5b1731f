"""A house with one thermal mass, under weather and a price."""
