"""The reader of code and diffs. It is the Diff tab, in the pane or on the whole screen.

`state.py` says which file is open and where the cursor goes next. `sheet.py` turns that file into
rows, `drawing.py` turns the rows in view into lines, and `pane.py` has the widgets and reads what
the state asks for, off the event loop. No step's cost follows the size of the whole diff.
"""
