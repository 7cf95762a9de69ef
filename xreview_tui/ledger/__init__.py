"""The SQLite record of tasks, reviews, receipts and findings.

Many processes share it, so a read that leads to a write happens inside `Ledger.writing()`. Records
are stored as JSON under names that do not follow the code's. Receipts are never edited.
"""
