"""A throwaway project with planted bugs, and a scripted reviewer and author to work on it."""
