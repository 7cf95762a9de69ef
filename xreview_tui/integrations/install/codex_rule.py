"""The rule that lets one launcher, and so only `xreview --from-sandbox`, leave Codex's sandbox."""

import json
import os
import shlex
import sys
from pathlib import Path

from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.install.changes import InstallPlan, read, stable_link, user_folder
from xreview_tui.runtime.caller import is_confined

STAMP = b"Written by `xreview install codex`"

CONSENT = """\
Codex's sandbox cuts xreview off from the network and from its ledger. A rule can let one launcher
and the MCP server run outside it without asking you. Through them, Codex can start reviews of the
project that it works in, which spends your reviewers' allowance, and can triage, close and complete
them. It cannot name a command to run, choose a file to write, or change a setting."""


def codex_home() -> Path:
    return user_folder("codex")


def launcher_path() -> Path:
    return codex_home() / "bin" / "xreview"


def rule_path() -> Path:
    return codex_home() / "rules" / "xreview.rules"


def is_installed() -> bool:
    return launcher_path().is_file() and rule_path().is_file()


def launcher() -> bytes:
    # -E and -P: neither PYTHONPATH nor the working directory may supply a module.
    command = shlex.join([sys.executable, "-E", "-P", "-m", "xreview_tui", "--from-sandbox"])
    lines = ["#!/bin/sh", f"# {STAMP.decode()}."]
    if link := stable_link():  # An upgrade may remove this Python's folder.
        other = shlex.join(["/usr/bin/env", "-u", "PYTHONPATH", str(link), "--from-sandbox"])
        lines.append(f'[ -x {shlex.quote(sys.executable)} ] || exec {other} "$@"')
    return os.fsencode("\n".join([*lines, f'exec {command} "$@"', ""]))


def _rule() -> bytes:
    # A whole path, since a bare name would also match a program that the agent put on PATH.
    pattern = json.dumps([str(launcher_path())], ensure_ascii=False)
    return os.fsencode(
        f"# {STAMP.decode()}; `xreview uninstall codex` removes it.\n"
        f'prefix_rule(pattern={pattern}, decision="allow")\n'
    )


def editable_part(folder: Path) -> Path | None:
    """Something that would run outside the sandbox, and that an agent in `folder` could rewrite."""
    parts = [Path(__file__).parents[1], Path(sys.prefix), launcher_path()]
    if link := stable_link():
        parts.append(link.parent)
    return next((part for part in parts if part.resolve().is_relative_to(folder)), None)


def require_out_of_reach(project: Path | None) -> None:
    if project and (part := editable_part(project)):
        raise XreviewError(
            "rule_unsafe",
            f"{part} is inside this project, so an agent could rewrite what the rule lets out.",
            "Install xreview outside the project (pipx, or uv tool), and run this from there.",
        )


def add(plan: InstallPlan, project: Path | None) -> None:
    require_out_of_reach(project)
    for path, content in ((launcher_path(), launcher()), (rule_path(), _rule())):
        if os.path.lexists(path) and STAMP not in (read(path) or b""):
            plan.set_aside(path)
        plan.write(path, content, executable=path == launcher_path())


def remove(plan: InstallPlan) -> None:
    for path in (rule_path(), launcher_path()):
        plan.remove_copy(path, STAMP)


def launcher_if_confined() -> str | None:
    """The installed launcher's path, if this process is inside Codex's sandbox."""
    if is_confined() and is_installed():
        return str(launcher_path())
    return None
