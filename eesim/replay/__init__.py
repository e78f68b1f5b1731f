"""Running one stored run again."""
