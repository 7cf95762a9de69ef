"""Sandboxes, liveness, and the supervision of one reviewer process."""
