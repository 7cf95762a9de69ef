"""Modal dialogs. Each leaves the checkpoint in view, and opens on its harmless answer."""

from xreview_tui.ui.dialogs.basic import Confirm, Dialog, Prompt, TextDialog

__all__ = ["Confirm", "Dialog", "Prompt", "TextDialog"]
