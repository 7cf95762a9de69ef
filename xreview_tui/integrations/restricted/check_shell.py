"""Running the project's checks confined, for a command that an agent ran unasked."""

import os
import shlex
from functools import cache, partial
from pathlib import Path

from xreview_tui.config.home import state_dir
from xreview_tui.config.load import load_settings
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.restricted.allowed import refusal
from xreview_tui.runtime.access import check_access
from xreview_tui.runtime.confinement import find_confinement
from xreview_tui.runtime.toolchains import runner_variables
from xreview_tui.workflow.tasks.checks import SHELL

_LOADERS = ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")


def confine_checks(root: Path, by_codex: bool) -> None:
    """Have the checks run in a sandbox from now on, and this process load no code from `root`."""
    shell = _in_codex_sandbox if by_codex else _confined
    SHELL.set(partial(shell, root, runner_variables(root) | _drop_loaders(root)))


@cache
def _drop_loaders(root: Path) -> dict[str, str]:
    """Take the project's folders out of the search paths, where an activated .venv puts them.

    Returns those variables as they were, for the checks.
    """

    def is_safe(folder: str) -> bool:
        places = (os.path.normpath(folder), os.path.realpath(folder))
        return os.path.isabs(folder) and not any(Path(p).is_relative_to(root) for p in places)

    original = {name: os.environ[name] for name in _LOADERS if name in os.environ}
    for name, value in original.items():
        if kept := list(filter(is_safe, value.split(os.pathsep))):
            os.environ[name] = os.pathsep.join(kept)
        else:
            del os.environ[name]
    return original


def _shell(variables: dict[str, str], command: str) -> list[str]:
    return ["env", *map("=".join, variables.items()), "/bin/sh", "-c", command]


def _in_codex_sandbox(_: Path, variables: dict[str, str], command: str, __: Path) -> list[str]:
    sandbox = ("codex", "sandbox", "-c", 'sandbox_mode="workspace-write"', "--")
    return [*sandbox, *_shell(variables, command)]


def _confined(root: Path, variables: dict[str, str], command: str, folder: Path) -> list[str]:
    """Return the argv that runs a check confined to `folder`, with .git read-only."""
    try:
        confinement = find_confinement(root)
    except XreviewError as error:
        raise refusal(f"The project's checks have to run confined. {error.message}") from error
    settings, search_path = load_settings(root), variables.get("PATH", "")
    policy = check_access(root, state_dir(), settings, folder=folder, search_path=search_path)
    return confinement.argv(policy, shlex.join(_shell(variables, command)))
