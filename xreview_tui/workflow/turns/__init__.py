"""One turn, from its plan to its result.

`launch.py` freezes the workspace, records the turn and hands it to a supervisor. `record_result.py`
turns its receipts into findings and a verdict, in one transaction, whoever comes to do it.
"""
