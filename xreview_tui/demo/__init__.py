"""A throwaway project with planted bugs, and a scripted reviewer and author to work on it.

Only the model is scripted. Supervisors, sandboxes and the ledger are the real ones, in a home of
their own, and the scripted reviewer answers from what the code does.
"""
