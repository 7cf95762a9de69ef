"""The task: the piece of work that a gate judges and `complete` ends.

A task is a branch (`matching.py`), its base is found anew each time (`bases.py`), and a BLOCK
follows its code into other tasks (`outside_blocks.py`). `lifecycle.py` puts these together. A
task's settings and checks come from its base, so that the change under review cannot loosen them.
"""
