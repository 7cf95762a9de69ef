"""The control room.

One thread watches the project and hands over boards. `room/state.py` keeps the latest, with the
user's cursors and drafts, and panes draw that state. Keys and panes' messages change the state,
or run a method of `api.Project` or a use case off the event loop. `app.tcss` is the only
stylesheet.
"""
