"""Who has run a gate in a project, so that the Stop hook knows whom to hold after a FAIL.

Each is an empty file named `AGENT.SESSION`. The hook's quick path only asks whether there is any,
and the hook removes them once no gate is contested.
"""

import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from xreview_tui.config.roots import GATE_CALLERS, SANDBOXES
from xreview_tui.core.agents import AGENTS
from xreview_tui.runtime.caller import Caller
from xreview_tui.runtime.sandbox import prepare_sandboxes

_PERSON = "person"
_UNMARKED = [name for name, agent in AGENTS.items() if not agent.markers]
_KEPT_SEC = 86_400  # Another session's gate may still be running its checks.


def _name(agent: str | None, session: str | None) -> str:
    return f"{agent or 'agent'}.{quote(session or '', safe='')[:200]}"


def _files(root: Path) -> list[Path]:
    folder = root / SANDBOXES / GATE_CALLERS
    is_own = folder.is_dir() and not (folder.is_symlink() or folder.parent.is_symlink())
    return list(folder.iterdir()) if is_own else []


def note(root: Path, caller: Caller) -> None:
    folder = prepare_sandboxes(root) / GATE_CALLERS
    if folder.is_symlink():  # A repository could ship one that leads anywhere.
        folder.unlink()
    folder.mkdir(exist_ok=True)
    is_person = caller.actor.kind == "person"
    name = _name(_PERSON, None) if is_person else _name(caller.actor.name, caller.session)
    (folder / name).unlink(missing_ok=True)
    (folder / name).touch(exist_ok=True)


def claim(root: Path, agent: str | None, session: str | None) -> Path | None:
    """This conversation's file. Some agents name no session to a command, only to their hook.

    A gate is run within a turn, so such a one belongs to the next turn of that agent to end.
    """
    own = None
    for file in _files(root):
        who, _, named = file.name.partition(".")
        if who == _PERSON:
            continue
        if named and _name(who, session) == file.name:
            own = file
        elif not named and agent in (who, None, *(_UNMARKED if who == "agent" else ())):
            with suppress(FileNotFoundError):  # A hook that is installed twice was quicker.
                own = file.replace(file.with_name(_name(who, session)))
    return own


def forget(root: Path, own: Path | None) -> None:
    for file in _files(root):
        with suppress(FileNotFoundError):
            if file == own or time.time() - file.lstat().st_mtime > _KEPT_SEC:
                file.unlink()
