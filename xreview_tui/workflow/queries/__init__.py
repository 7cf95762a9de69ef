"""Reading: finding a review by its name, and saying what state it is in.

A review's state is never stored. It follows from its lock, its heartbeat and its receipts, so a
crash cannot leave a record that claims to be running.
"""
