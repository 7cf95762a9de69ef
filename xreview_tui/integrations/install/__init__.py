"""Putting the skill, the hooks and the rules into other programs' folders, and taking them out.

Each step is planned as a change to one file, so that it can be shown before it is made. The rest
of a user's file stays as it was.
"""
