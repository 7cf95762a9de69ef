"""The task: the piece of work that a gate judges and `complete` ends.

A task is known by its edits, not by a branch (`matching.py`), and its base is found anew each time
(`bases.py`). `lifecycle.py` puts the two together. Its settings and checks come from that base, so
that the change under review cannot loosen them.
"""
