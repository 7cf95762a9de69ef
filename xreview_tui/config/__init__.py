"""Where things are kept, and the settings that people write."""
