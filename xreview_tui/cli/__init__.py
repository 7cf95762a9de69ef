"""The command line: parse, call `api.Project` or a use case, show the result.

`entry.py` answers the calls that agents make all the time with as few imports as it can. All others
go through `dispatch.py`, which turns every ending into an exit status. No rule lives here.
"""
