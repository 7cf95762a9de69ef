"""Putting xreview's adapters in the place of the `cross-provider-review` skill's scripts."""

from pathlib import Path

from xreview_tui.config.home import bundled
from xreview_tui.integrations.install.agents import SKILL_STAMP
from xreview_tui.integrations.install.changes import InstallPlan, read

SCRIPTS = ("claude_opus_review.py", "codex_review.py")

_FOLDER = ".agents/skills/cross-provider-review/scripts"
_STAMP = b"xreview"  # The skill's own scripts never say it.


def install(top: Path) -> InstallPlan:
    """Plans the copy of the skill's scripts under `top`: a project's root, or the home."""
    plan, skill = InstallPlan(), (top / _FOLDER).with_name("SKILL.md")
    for name in SCRIPTS:
        script = (bundled("adapters") / name).read_bytes()
        plan.copy(top / _FOLDER / name, script, _STAMP, executable=True)
    # The skill's own text, where it is there, says how to use these scripts, and it stays.
    if SKILL_STAMP in (read(skill) or SKILL_STAMP):
        plan.write(skill, _skill_text(), bundled=True)
    return plan


def _skill_text() -> bytes:
    text = (bundled("adapters") / "SKILL.md").read_bytes()
    return text.replace(b"name: xreview", b"name: cross-provider-review", 1)


def uninstall(top: Path) -> InstallPlan:
    plan = InstallPlan()
    for name in SCRIPTS:
        plan.remove_copy(top / _FOLDER / name, _STAMP)
    plan.remove_copy((top / _FOLDER).with_name("SKILL.md"), SKILL_STAMP)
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
