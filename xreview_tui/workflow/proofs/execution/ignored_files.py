"""What a confined run has of the files that git ignores, and telling when it lacks one."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from xreview_tui.core.languages import is_program
from xreview_tui.core.secrets import MARKER
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.policy import Policy
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.selections import masker_for

_MAX_BYTES = 200_000
_MAX_FILES = 200
_GENERATED_NAME = re.compile(rb"(?i)(^|[/_.])(version|gen|generated|pb2?(_grpc)?|g)_*\.\w+$")
_GENERATED_HEADER = re.compile(rb"(?i)generated|do not (edit|modify|change)|don't (edit|change)")
_NAME = re.compile(r"[\w@.-]+(?:/[\w@.-]+)*")
_MISSING = re.compile(
    r"(?i)no such file|not found|no module|cannot find|can't open|ENOENT|not exist"
)


def generated_files(ctx: Context, folders: Collection[bytes]) -> dict[str, bytes]:
    """Return, masked, the small source files that a build has put into these tracked folders.

    One must say that it is generated, by its name or its header: people also ignore private files.
    """
    if not ctx.is_git:
        return {}
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = Git(ctx.root).run("ls-files", *options).split(b"\0")[:-1]
    policy, found = Policy(ctx.settings), dict[bytes, bytes]()
    for name in filter(is_program, ignored):
        path = ctx.root / os.fsdecode(name)
        if name.rpartition(b"/")[0] not in folders or policy.withholds(name) or path.is_symlink():
            continue
        if path.is_file() and path.stat().st_size <= _MAX_BYTES and len(found) < _MAX_FILES:
            data = path.read_bytes()
            if _GENERATED_NAME.search(name) or _GENERATED_HEADER.search(data[:500]):
                found[name] = data
    if not found:
        return {}
    masker = masker_for(ctx)
    masker.learn(found.items())
    return {os.fsdecode(name): masker.masked(name, data) for name, data in found.items()}


def _named_in(output: str) -> Iterator[str]:
    """Yield each file of the project that a word of the output could mean."""
    for word in dict.fromkeys(_NAME.findall(output)):
        word = word.removeprefix("./").rstrip(".")
        if word and ".." not in word and len(word) < 200:
            module = word.replace(".", "/").lstrip("/")
            yield from (word, f"{module}.py", f"src/{module}.py")


def explain_failure(output: str, root: Path, copy: Path, mounted: Collection[Path]) -> list[str]:
    """Return what the confinement may have to do with a command's failure, each with its fix."""
    notes = []
    complaints = "\n".join(filter(_MISSING.search, output.split("\n")))
    absent = [
        name
        for name in _named_in(complaints)
        if os.path.exists(root / name) and not os.path.lexists(copy / name)
        if not any((root / name).is_relative_to(path) for path in mounted)
    ]
    if absent or f"{Path.home()}/" in complaints:
        what = short_list(absent) if absent else "your home folder"
        notes.append(f"A confined run does not have {what}. List what it needs in proof.readable.")
    if re.search(r"(?i)read-only file system.*node_modules|node_modules.*read-only file", output):
        notes.append(
            "A confined test can write in node_modules only with bubblewrap 0.11 or later."
        )
    files = (copy / name for name in _named_in(output) if "." in name)
    masked = [
        str(file.relative_to(copy))
        for file in files
        if os.path.isfile(file) and file.resolve() == file and file.stat().st_size <= _MAX_BYTES
        if os.access(file, os.R_OK) and MARKER.encode() in file.read_bytes()
    ]
    if masked or MARKER in output:
        where = short_list(masked) if masked else "this copy"
        notes.append(
            f"Secrets are masked in {where}. If the test needs a made-up one, list its file in "
            "secrets.allow."
        )
    return notes
