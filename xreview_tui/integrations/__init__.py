"""Agent and git hooks, exports, and the review skill's interface.

Each translates another program's protocol to the use cases of workflow/, and decides nothing.
"""
