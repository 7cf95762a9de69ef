"""The SQLite record of tasks, reviews, receipts and findings."""
