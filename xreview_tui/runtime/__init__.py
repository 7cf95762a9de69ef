"""Locks, processes, and one attempt of one agent from receipt to receipt.

Whether something is alive is read from a lock that the kernel frees, and a process is known by its
id together with its start time. What the agent was asked is known only to the `AnswerReader`
that the caller gives.
"""
