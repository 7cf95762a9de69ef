"""Measuring reviewers on changes whose defect is known."""
