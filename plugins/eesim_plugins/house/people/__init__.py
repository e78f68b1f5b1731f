"""What the people in a house want, when they are in, and when they take control."""
