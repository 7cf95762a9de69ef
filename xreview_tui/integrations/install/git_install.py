"""Installing xreview into git's hooks, beside whatever is there."""

import os
import re
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.agents import InstallScope
from xreview_tui.core.errors import XreviewError
from xreview_tui.integrations.install.changes import SET_ASIDE, InstallPlan, program, read
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.repository import common_dir

HOOKS = ("pre-push", "pre-commit")
TRUNK_ONLY = "--trunk"

_BEGIN, _END = "# xreview:begin (`xreview uninstall git` removes this part)\n", "# xreview:end\n"
_PART = re.compile(rb"^# xreview:begin.*?^# xreview:end\r?\n", re.DOTALL | re.MULTILINE)
_SHELL = re.compile(rb"#! ?(\S*/env +|\S*/)(ba|da|k|z)?sh( [^\r\n]*)?\n")
_READS_ITS_NAME = re.compile(rb"\$\{?0|BASH_SOURCE|argv\[0\]|PROGRAM_NAME")
_SHEBANG = b"#!/bin/sh\n"
_CHAIN = f'[ ! -x "$0{SET_ASIDE}" ] || exec "$0{SET_ASIDE}" "$@"\n'.encode()

_PARTS = {
    # xreview goes first, since other hooks upload things. They get git's list of refs after it.
    "pre-push": """\
xreview_refs=$(cat)
printf '%s\\n' "$xreview_refs" | {program} hook pre-push {flags}"$@" || exit 1
[ -z "$xreview_refs" ] || exec <<XREVIEW_REFS
$xreview_refs
XREVIEW_REFS
""",
    # xreview goes last, since other hooks reformat what is staged.
    "pre-commit": """\
if [ "${{XREVIEW_HOOK_PARENT-}}" != "$PPID" ]; then
  XREVIEW_HOOK_PARENT=$$ {shell}"$0" "$@" || exit  # the rest of this file
  exec {program} hook pre-commit
fi
""",
}


class HooksFolder(Struct, frozen=True):
    path: Path
    scope: InstallScope  # "user" where every repository of the user runs these hooks
    shared: bool  # among the project's files, so it may be committed
    is_huskys: bool = False  # husky runs each file with `sh -e`, whatever its mode or first line


def hooks_folder(root: Path) -> HooksFolder:
    git = Git(root)
    common = root / os.fsdecode(git.run("rev-parse", "--git-common-dir").removesuffix(b"\n"))
    words = git.maybe("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    fields = (words or b"").split(b"\0")[:-1]
    # The command line's own value is the one with which Git keeps hooks from running.
    chosen = [pair for pair in zip(fields[::2], fields[1::2], strict=True) if pair[0] != b"command"]
    if not chosen:
        return HooksFolder(common.resolve() / "hooks", "project", shared=False)
    source, value = chosen[-1][0], Path(os.fsdecode(chosen[-1][1]))
    path = Path(os.path.normpath(root / value))
    is_users = source in (b"global", b"system") and value.is_absolute()
    shared = path.is_relative_to(root) and not path.is_relative_to(common.resolve())
    if path.name == "_" and (path.parent.name == ".husky" or (path / "husky.sh").exists()):
        # husky writes that folder anew on each install. Its files call those in the one above.
        return HooksFolder(path.parent, "project", shared, is_huskys=True)
    return HooksFolder(path, "user" if is_users else "project", shared)


def _folder_for(root: Path, scope: InstallScope) -> HooksFolder:
    folder = hooks_folder(root)
    if folder.path == root or (folder.path.exists() and not folder.path.is_dir()):
        raise XreviewError(
            "hooks_disabled",
            f"Git looks for hooks in {folder.path}, which is no folder of hooks.",
            "Correct or unset core.hooksPath.",
        )
    if (folder.scope, scope) == ("user", "project"):
        raise XreviewError(
            "hooks_shared",
            f"core.hooksPath makes all your repositories run the hooks in {folder.path}.",
            "Pass --user to change them for all, or set core.hooksPath for this one.",
        )
    if (folder.scope, scope) == ("project", "user"):
        raise XreviewError(
            "bad_arguments",
            "This project does not use a core.hooksPath of your global git config.",
            "Leave out --user.",
        )
    return folder


def installed_part(path: Path) -> bytes | None:
    found = _PART.search(read(path) or b"")
    return found[0] if found else None


def expectation(root: Path, hook: str) -> Path:
    """A file whose presence says that the hook was installed, so that its loss can be noticed."""
    return (common_dir(root) or root) / f"xreview-expects-{hook}"


def install(root: Path, scope: InstallScope, hook: str, trunk_only: bool = False) -> InstallPlan:
    """Plan one of git's hooks. With `trunk_only`, pushes to other branches go through."""
    plan, folder = InstallPlan(), _folder_for(root, scope)
    path = folder.path / hook
    body = _PARTS[hook].format(
        program=program(folder.shared),
        shell="sh -e " * folder.is_huskys,
        flags=f"{TRUNK_ONLY} " * trunk_only,
    )
    part, old = os.fsencode(_BEGIN + body + _END), read(path)
    shebang = _SHELL.match(old or b"")
    if old and _PART.search(old):
        new = _PART.sub(lambda _: part, old, count=1)
    elif not os.path.lexists(path):
        new = _SHEBANG + part
    elif old and folder.is_huskys and not path.is_symlink():
        start = shebang.end() if shebang else 0
        new = old[:start] + part + old[start:]
    elif old and shebang and not path.is_symlink() and os.access(path, os.X_OK):
        new = shebang[0] + part + old[shebang.end() :]
    else:
        if old and os.access(path, os.X_OK) and _READS_ITS_NAME.search(old):
            raise XreviewError(
                "install_blocked",
                f"{path} is a link or no shell script, and would not work under another name.",
                f"Make it call `xreview hook {hook}` with its own arguments and stdin.",
            )
        plan.set_aside(path)
        new = _SHEBANG + part + _CHAIN
    plan.write(path, new, executable=True)
    if folder.shared:
        plan.notices.append(f"{path} is among the project's files, and needs xreview on PATH.")
    if b"pre-commit.com" in (old or b""):
        plan.notices.append(
            "`pre-commit install` rewrites this file. To last, list the hook "
            f"xreview-{hook} in .pre-commit-config.yaml instead."
        )
    return plan


def uninstall(root: Path, scope: InstallScope, hooks: tuple[str, ...]) -> InstallPlan:
    plan, folder = InstallPlan(), _folder_for(root, scope)
    folders = (folder.path, folder.path / "_") if folder.is_huskys else (folder.path,)
    for path in (place / hook for place in folders for hook in hooks):
        if installed_part(path):
            rest = _PART.sub(b"", read(path) or b"")
            is_all_ours = rest in (_SHEBANG, _SHEBANG + _CHAIN)
            plan.write(path, None if is_all_ours else rest)
            if is_all_ours:
                plan.put_back(path)
    return plan
