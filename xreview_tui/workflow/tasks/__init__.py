"""The task: the piece of work that a gate judges and `complete` ends.

A task keeps the base, the gate's settings and the checks that held when it began, so that the
change under review cannot loosen them.
"""
