"""Where things are kept, and the settings that people write.

The user's file is read first, and the project's is laid over it. That one comes with a clone or
with the change under review, so whatever in it loosens is left out until a person has trusted it.
`core/trust.py` says what does.
"""
