"""One turn, from its plan to its result.

`begin_turn` in `launch.py` begins a turn of any kind, as its row in `core/turn_kinds.py` says, and
the caller hands its job to a supervisor. `record_result.py` turns its receipts into findings and a
verdict, in one transaction, whoever comes to do it.
"""
