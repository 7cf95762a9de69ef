"""Running a model's command where it can do no harm.

It has no network but its own loopback, writes only in the copy, and reads only the system, the
copy and what it is given. bubblewrap mounts the copy at the project's own path, so that an editable
install or a workspace link finds the copy's code. sandbox-exec cannot mount: there the project's
sources are unreadable, and such a run fails rather than lies.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from xreview_tui import system
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line, words

Method = Literal["bubblewrap", "sandbox-exec", "nothing"]

_LINUX_SYSTEM = words("/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store")
# Not all of /etc: it holds keys and tokens, and root could read them.
_LINUX_ETC = words(
    "alternatives ld.so.* passwd group hosts nsswitch.conf localtime timezone os-release "
    "protocols services mime.types ssl/certs ssl/openssl.cnf fonts python3* java* perl php"
)
_MACOS_SYSTEM = words(
    "/usr /bin /sbin /System /Library/Apple /Library/Developer /Library/Frameworks /Library/Java "
    "/Applications/Xcode.app /opt/homebrew /opt/local /nix/store /private/var/db/timezone "
    "/private/var/db/dyld /private/var/select /private/etc/hosts /private/etc/ssl /dev"
)
_NODE_CACHES = (".cache", ".vite", ".vite-temp")
_PROBE_SEC = 20


class AccessPolicy(Struct, frozen=True):
    """What one command may touch."""

    copy: Path
    project: Path
    temporary: Path  # for a method that has no /tmp of its own to give
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()  # also where they lie inside something readable


class Confinement(Struct, frozen=True):
    method: Method
    program: str = ""

    @property
    def mounts(self) -> bool:
        """Whether the command finds the copy at the project's own path."""
        return self.method == "bubblewrap"

    def argv(self, policy: AccessPolicy, command: str) -> list[str]:
        shell = ["/bin/sh", "-c", command]
        if self.method == "bubblewrap":
            return [self.program, *_bubblewrap_options(self.program, policy), *shell]
        if self.method == "sandbox-exec":
            return [self.program, "-p", seatbelt_profile(policy), *shell]
        return shell


UNCONFINED = Confinement("nothing")


def _bubblewrap_options(program: str, policy: AccessPolicy) -> Iterator[str]:
    # Started by root, bubblewrap would keep the right to mount it all again, writable.
    yield from words("--unshare-all --cap-drop ALL --die-with-parent --new-session")
    yield from words("--dev /dev --proc /proc --tmpfs /tmp")
    base = [*map(Path, _LINUX_SYSTEM), *(p for n in _LINUX_ETC for p in Path("/etc").glob(n))]
    wanted = {path: "read" for path in (*base, *policy.readable) if os.path.exists(path)}
    wanted |= {path: "hide" for path in policy.hidden if path.parent != path}
    wanted[policy.project] = "copy"
    mounted: dict[Path, str] = {}
    for path, kind in sorted(wanted.items(), key=lambda item: len(item[0].parts)):
        around = next((mounted[above] for above in path.parents if above in mounted), None)
        if kind == around or (kind, around) == ("hide", "copy"):
            continue
        mounted[path] = kind
        if kind == "copy":
            yield from ("--bind", str(policy.copy), str(path))
        elif kind == "hide":
            yield from ("--tmpfs", str(path))
        elif str(path) in _LINUX_SYSTEM and path.is_symlink():
            yield from ("--symlink", os.readlink(path), str(path))
        elif path.name == "node_modules":
            yield from _node_modules(program, path)
        else:
            yield from ("--ro-bind", str(path), str(path))
    yield from ("--remount-ro", "/", "--chdir", str(policy.project))


def _node_modules(program: str, path: Path) -> list[str]:
    """Vite and others write their caches in there. Those writes go to memory."""
    if _can_overlay(program, path):
        return ["--overlay-src", str(path), "--tmp-overlay", str(path)]
    caches = [path / name for name in _NODE_CACHES if (path / name).is_dir()]
    return ["--ro-bind", str(path), str(path), *(w for c in caches for w in ("--tmpfs", str(c)))]


@cache
def _can_overlay(program: str, path: Path) -> bool:
    """It takes bubblewrap 0.11, and a kernel and a file system that allow it."""
    options = ["--unshare-all", "--ro-bind", "/", "/", "--overlay-src", str(path)]
    argv = [program, *options, "--tmp-overlay", str(path), "/bin/sh", "-c", ":"]
    return subprocess.run(argv, capture_output=True, env={}, check=False).returncode == 0


def seatbelt_profile(policy: AccessPolicy) -> str:
    """Later rules win. macOS has one loopback for all, so there the command gets no network."""

    def rule(verdict: str, operations: str, *paths: Path) -> str:
        names = (json.dumps(os.path.realpath(path), ensure_ascii=False) for path in paths)
        return f"({verdict} {operations} {' '.join(f'(subpath {name})' for name in names)})"

    by_depth = sorted(
        [
            *((path, "allow") for path in (*map(Path, _MACOS_SYSTEM), *policy.readable)),
            *((path, "deny") for path in (*policy.hidden, policy.project)),
        ],
        key=lambda item: len(item[0].parts),
    )
    lines = [
        "(version 1)",
        "(deny default)",
        "(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        '(allow file-read-data (literal "/"))',
        '(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))',
        *(rule(verdict, "file-read-data", path) for path, verdict in by_depth),
        rule("allow", "file-read* file-read-data file-write*", policy.copy, policy.temporary),
    ]
    return "\n".join(lines)


def _unavailable(cause: str, fix: str) -> XreviewError:
    return XreviewError(
        "confinement_unavailable",
        f"A model's command cannot be confined here: {cause}.",
        f"{fix} Or a person can pass --unconfined to `prove` or `fix`, and read it before it runs.",
        fix=fix,
    )


def find_confinement(project: Path) -> Confinement:
    """This system's method, once a probe has shown that it holds."""
    method, name, how_to_get_it = system.confiner()
    folders = [
        folder
        for folder in os.get_exec_path()
        if os.path.isabs(folder) and not Path(folder).is_relative_to(project)
    ]
    if (program := shutil.which(name, path=os.pathsep.join(folders))) is None:
        raise _unavailable(f"{name} is not on PATH", how_to_get_it)
    confinement = Confinement(method, program)
    if problem := probe(confinement):
        raise _unavailable(f"{name} {problem}", system.why_confinement_fails())
    return confinement


def probe(confinement: Confinement) -> str | None:
    """Tries what must work and what must not, on files and a port of its own. What went wrong."""
    with (
        tempfile.TemporaryDirectory(prefix="xreview-") as folder,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        top = Path(folder).resolve()
        policy = AccessPolicy(top / "copy", top / "project", top / "temporary")
        for made in (policy.copy, policy.project, policy.temporary):
            made.mkdir()
        (top / "marker").write_text("marker-was-read\n")
        outside = shlex.quote(str(top))
        if confinement.mounts:
            own = shlex.quote(os.readlink("/proc/self/ns/net"))
            network = f'[ "$(readlink /proc/self/ns/net || echo {own})" = {own} ]'
        else:
            network = f"! command -v nc || nc -z 127.0.0.1 {server.getsockname()[1]}"
        script = (
            f"cat {outside}/marker; echo > {outside}/escaped; "
            f"{network} && echo network-is-open; echo > written"
        )
        try:
            done = subprocess.run(
                confinement.argv(policy, script),
                cwd=policy.copy,
                env={"PATH": "/usr/bin:/bin"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PROBE_SEC,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"does not run ({one_line(str(error))})"
        complaint = one_line(done.stderr.decode(errors="replace"))
        faults = {
            f"does not run ({complaint})": not (policy.copy / "written").exists(),
            "lets a command read outside its copy": b"marker-was-read" in done.stdout,
            "lets a command write outside its copy": (top / "escaped").exists(),
            "leaves the network open": b"network-is-open" in done.stdout,
        }
        return next((fault for fault, found in faults.items() if found), None)
