"""Running a model's tests and fixes. Nothing here asks a model or writes into the project.

A model's edits become `FileChange`s against the review's workspace. `scratch.py` lays them over a
copy of that workspace and runs a command there, confined; `trials.py` says which runs are made.
"""
