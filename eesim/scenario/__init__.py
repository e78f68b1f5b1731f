"""From a scenario file and its overrides to the components of each run."""
