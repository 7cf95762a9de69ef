"""What people and agents do with findings: mark them, add them, and go to fix them.

What a mark means is in `core/marks.py`. Here it is applied to the finding as it stands in the
ledger, inside one transaction.
"""
