"""The main screen: its panes, and what each key does there."""
