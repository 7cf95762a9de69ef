"""A terminal control room for cross-provider code review."""

__version__ = "0.2.0"
