"""The `eesim` command."""
