"""The names that the demo's processes share."""

from pathlib import Path

GATE, PLAN, ORPHAN = "refund-gate", "rollout-plan", "cache-spike"


class Layout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.project = folder / "shop-api"
        self.home = folder / "xreview"
        self.pace = folder / "pace"  # a factor on every pause of the scripted reviewer
        self.stray = folder / "stray"  # appears once the orphan's reviewer has left a process
