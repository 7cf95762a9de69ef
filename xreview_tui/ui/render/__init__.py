"""From views to styled lines. Nothing here knows a widget."""
