"""A review's life: starting it, following it up, and closing it.

Whoever changes a review takes its lock, and hands that on to the supervisor if a reviewer is to
run. Closing removes the sandbox and keeps the records.
"""
