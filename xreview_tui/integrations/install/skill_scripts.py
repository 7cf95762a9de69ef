"""Putting xreview's adapters in the place of the `cross-provider-review` skill's scripts."""

from pathlib import Path

from xreview_tui.config.home import bundled
from xreview_tui.integrations.install.changes import InstallPlan, read

SCRIPTS = ("claude_opus_review.py", "codex_review.py")

_FOLDER = ".agents/skills/cross-provider-review/scripts"
_STAMP = b"xreview"  # The skill's own scripts never say it.


def install(top: Path) -> InstallPlan:
    """`top` is a project's root, or the user's home."""
    plan = InstallPlan()
    for name in SCRIPTS:
        script = (bundled("adapters") / name).read_bytes()
        plan.copy(top / _FOLDER / name, script, _STAMP, executable=True)
    if not (top / _FOLDER).with_name("SKILL.md").exists():
        plan.notices.append(
            "The cross-provider-review skill itself is not here, so no agent will call these "
            "scripts yet. For xreview's own skill, run `xreview install claude` or `codex`."
        )
    return plan


def uninstall(top: Path) -> InstallPlan:
    plan = InstallPlan()
    for name in SCRIPTS:
        plan.remove_copy(top / _FOLDER / name, _STAMP)
    return plan


def behind(top: Path) -> list[Path]:
    """Installed copies that are not this version's."""
    copies = {name: read(top / _FOLDER / name) or b"" for name in SCRIPTS}
    return [
        top / _FOLDER / name
        for name, data in copies.items()
        if _STAMP in data
        and data.replace(b"\r\n", b"\n") != (bundled("adapters") / name).read_bytes()
    ]
