"""Whether review is paying off: the log, blind labels, calibration and the study of skipping.

It reads what reviews left in the ledger, and nothing in it can change a verdict. Each rate comes
with its count and interval. All its SQL is in `queries.py`.
"""
