"""Agent and git hooks, exports, and the review skill's interface."""
