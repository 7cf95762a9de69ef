"""One module per reviewer CLI: how to run it, and a pure parser for what it prints.

An adapter turns the CLI's own dialect into the events of `events.py`. Judging them is left to
runtime/, so that the same rules apply to every reviewer.
"""
