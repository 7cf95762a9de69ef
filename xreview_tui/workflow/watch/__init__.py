"""Keeping the control room's picture current.

File events only say when to look. What is shown is read from the ledger and the sandboxes, so a
lost event costs a moment, and is never a wrong answer.
"""
