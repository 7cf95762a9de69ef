"""Guessing the command that runs a project's tests."""

import re
import shutil
from pathlib import Path

from xreview_tui.core.text import decode

# A file, what it must contain, and the command that then runs the tests. The first that fits wins.
_TEST_COMMANDS = (
    ("Makefile", r"(?m)^test\s*:(?!=)", "make test"),
    ("justfile", r"(?m)^test\b.*:", "just test"),
    ("package.json", r'"test"\s*:\s*"(?!echo)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    *(
        (name, "pytest", "pytest")
        for name in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
    ),
    *((name, "", "pytest") for name in ("conftest.py", "tests/conftest.py", ".venv/bin/pytest")),
)
# A file that says which tool runs it.
_RUNNERS = {
    "npm test": {
        "pnpm-lock.yaml": "pnpm test",
        "yarn.lock": "yarn test",
        "bun.lock": "bun run test",
    },
    "pytest": {
        "uv.lock": "uv run pytest",
        "poetry.lock": "poetry run pytest",
        ".venv/bin/pytest": ".venv/bin/pytest",
    },
}


def test_command(root: Path) -> str | None:
    """Return the command that runs the project's tests, preferring one that is installed."""
    for name, sign, command in _TEST_COMMANDS:
        if (root / name).is_file() and re.search(sign, decode((root / name).read_bytes())):
            runners = _RUNNERS.get(command, {}).items()
            fitting = [run for file, run in runners if (root / file).exists()] or [command]
            return next((run for run in fitting if can_run(root, run)), fitting[0])
    return None


def can_run(root: Path, command: str) -> bool:
    program = command.split()[0]
    return bool(shutil.which(root / program if "/" in program else program))
