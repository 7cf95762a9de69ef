"""Full-size screens."""
