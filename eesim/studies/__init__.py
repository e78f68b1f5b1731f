"""A study: every variant x agent x replication, checked, run and stored."""
