"""The results folder: its tables, and how they are written."""
