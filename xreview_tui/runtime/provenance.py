"""Which xreview and which CLI ran an attempt."""

import os
import re
import time
from functools import cache
from hashlib import sha256
from pathlib import Path

from xreview_tui.core.family_rule import Reviewer
from xreview_tui.ledger.store import Ledger
from xreview_tui.reviewers.environment import filtered
from xreview_tui.reviewers.profiles import cli_named, environment_for, program_path

_RUNTIME_PACKAGES = ("core", "ledger", "prompts", "reviewers", "runtime", "snapshot", "workflow")
_VERSION_TTL_SEC = 600  # A version manager's shim stays the same file through an upgrade.


@cache
def runtime_sha256() -> str:
    """Return a hash of the code of xreview that takes part in a review."""
    package, digest = Path(__file__).parent.parent, sha256()
    for name in _RUNTIME_PACKAGES:
        for file in sorted((package / name).rglob("*")):
            if file.suffix in (".py", ".md", ".sql"):
                digest.update(f"{file.relative_to(package)}\0".encode() + file.read_bytes())
    return digest.hexdigest()


def cli_version(ledger: Ledger, reviewer: Reviewer) -> str | None:
    """Return the CLI's version. It is cached for a while, since some take seconds to say it."""
    if (program := program_path(reviewer)) is None:
        return None
    status = os.stat(program)
    file_state = f"{status.st_ino}:{status.st_ctime_ns}:{int(time.time() // _VERSION_TTL_SEC)}"
    key = sha256(repr((reviewer.cli, program, reviewer.command[1:])).encode()).hexdigest()
    known = ledger.fact("", "cli_version", key, tuple[str, str])
    if known and known[0] == file_state:
        return known[1]
    environment = filtered(environment_for(reviewer), (), reviewer.env)
    if version := cli_named(reviewer.cli).version(reviewer, environment):
        ledger.save_fact("", "cli_version", key, (file_state, version))
    return version


def version_notice(reviewer: Reviewer, version: str | None) -> str | None:
    """Return a notice if the CLI's version is not the one that was tested."""

    def numbers(text: str | None) -> tuple[int, ...]:
        found = re.search(r"\d+(\.\d+)+", text or "")
        return tuple(map(int, found[0].split("."))) if found else ()

    tested = cli_named(reviewer.cli).tested_version
    if not tested or not numbers(version) or numbers(version) == numbers(tested):
        return None
    relation = "newer" if numbers(version) > numbers(tested) else "older"
    return f"{reviewer.name} reports {version}, {relation} than the tested {tested}."
