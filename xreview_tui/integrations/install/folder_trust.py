"""Whether an agent's user has trusted a folder. Until then it skips the project's settings.

xreview only reads these records: trusting a folder lets all that it configures run.
"""

import hashlib
import os
from pathlib import Path

from xreview_tui.integrations.install.changes import read, user_folder
from xreview_tui.integrations.install.settings_files import JsonFile


def _settings(path: Path) -> JsonFile:
    return JsonFile(path, read(path), has_comments=True)


def _by_gemini(root: Path) -> bool:
    """Whether Gemini trusts the folder. Of the rules that cover it, the longest decides."""
    home = user_folder("gemini")
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if _settings(home / "settings.json").get(("security", "folderTrust", "enabled")) is False:
        return True
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"
    rules = _settings(Path(path)).settings
    for name in sorted(rules, key=len, reverse=True):
        folder = Path(name)
        if rules[name] == "TRUST_PARENT":
            folder = folder.parent
        if root.is_relative_to(folder.resolve()):
            return rules[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _by_copilot(root: Path) -> bool:
    folders = _settings(user_folder("copilot") / "config.json").get(("trustedFolders",), list)
    return any(root.is_relative_to(Path(str(folder)).resolve()) for folder in folders or ())


def _by_kimi(root: Path) -> bool:
    """Whether Kimi trusts the folder. It keeps a file for each, named by the path's hash."""
    key = hashlib.sha256(os.fsencode(root)).hexdigest()[:12]
    return any((user_folder("kimi") / "workspace-trust").glob(f"wd_*_{key}"))


_READERS = {"gemini": _by_gemini, "copilot": _by_copilot, "kimi": _by_kimi}


def is_untrusted(agent: str, root: Path) -> bool:
    return agent in _READERS and not _READERS[agent](root)
