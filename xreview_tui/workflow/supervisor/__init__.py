"""The detached process that runs one turn.

It gets its job and the review's lock from the command that planned the turn, and outlives it. It
ends every process below it before it records the result.
"""
