"""Records and rules. Nothing here touches a file, a process or a clock.

Records are immutable, and a rule is a function from records to a record or a refusal. States are
derived from histories (marks, gate events, receipts) and are not stored, so they cannot disagree
with them. Where a rule lacks evidence it gives the answer that blocks.
"""
