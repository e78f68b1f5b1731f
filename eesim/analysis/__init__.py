"""Reading a results folder, and drawing conclusions from it."""
