"""The rules of proofs, fixes and `refine`, as functions of records. Like `core/`, no I/O."""
