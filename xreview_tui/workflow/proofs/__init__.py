"""What `prove`, `fix` and `apply` do for their caller.

`asking.py` hands a turn to a supervisor, as any other turn is. `applying.py` is the only code in
xreview that changes the user's source files.
"""
