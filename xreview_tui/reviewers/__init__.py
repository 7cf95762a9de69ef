"""One module per reviewer CLI: how to run it, and a pure parser for what it prints."""
