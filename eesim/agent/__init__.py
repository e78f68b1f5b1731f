"""An agent that stands alone: it takes plain data in and gives plain data out."""
