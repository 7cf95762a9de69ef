"""Use cases: all that a front may call."""
