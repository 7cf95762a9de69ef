"""Running a model's command, or a reviewer's CLI, where it can do no harm.

A command has no network but its own loopback, writes only in the copy, and reads only the system,
the copy and what it is given. bubblewrap mounts the copy at the project's own path, so that an
editable install or a workspace link finds the copy's code. sandbox-exec cannot mount: there the
project's sources are unreadable, and such a run fails rather than lies.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from xreview_tui import system
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line, words
from xreview_tui.runtime.processes import below

Method = Literal["bubblewrap", "sandbox-exec", "nothing"]

_LINUX_SYSTEM = words("/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store")
# Not all of /etc: it has keys and tokens, and root could read them.
_LINUX_ETC = words(
    "alternatives ld.so.* passwd group hosts nsswitch.conf localtime timezone os-release "
    "protocols services mime.types ssl/certs ssl/openssl.cnf fonts python3* java* perl php "
    "static"  # On NixOS the others are links into this one, which is a link into the store.
)
_LINUX_ETC_ONLINE = words(
    "resolv.conf host.conf gai.conf ssl/cert.pem ssl/ca-bundle.pem ca-certificates "
    "pki/ca-trust pki/tls/certs pki/tls/cert.pem"
)
_MACOS_SYSTEM = words(
    "/usr /bin /sbin /System /Library/Apple /Library/Developer /Library/Frameworks /Library/Java "
    "/Applications/Xcode.app /opt/homebrew /opt/local /nix/store /private/var/db/timezone "
    "/private/var/db/dyld /private/var/select /private/etc/hosts /private/etc/ssl /dev"
)
_MACOS_ONLINE = (
    '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))',
    "(allow system-socket)",
    '(allow file-read-data (literal "/private/var/run/resolv.conf"))',
    '(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd") '
    '(global-name "com.apple.SystemConfiguration.DNSConfiguration") '
    '(global-name "com.apple.dnssd.service") (global-name "com.apple.networkd") '
    '(global-name "com.apple.trustd.agent") (global-name "com.apple.FSEvents"))',
)
_NODE_CACHES = (".cache", ".vite", ".vite-temp")
_SYSTEM_PREFIXES = tuple(f"{name}/" for name in _LINUX_SYSTEM)
_PROBE_SEC = 20


class AccessPolicy(Struct, frozen=True):
    """What one command may touch."""

    copy: Path
    project: Path
    temporary: Path  # for a method that has no /tmp of its own to give
    readable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()  # folders and files, also inside something readable
    writable: tuple[Path, ...] = ()
    is_reviewer: bool = False  # It must reach its provider, and may not write in the copy.


class Confinement(Struct, frozen=True):
    method: Method
    program: str = ""
    has_proc: bool = True  # A container that masks parts of /proc forbids mounting a new one.

    @property
    def mounts(self) -> bool:
        """Whether the command finds the copy at the project's own path."""
        return self.method == "bubblewrap"

    def argv(self, policy: AccessPolicy, command: str) -> list[str]:
        """Return the argv that runs a shell command confined."""
        return self.around(policy, ["/bin/sh", "-c", command])

    def around(self, policy: AccessPolicy, argv: list[str]) -> list[str]:
        """Return the argv that runs another argv confined."""
        if self.method == "bubblewrap":
            return [self.program, *_bubblewrap_options(self, policy), *argv]
        if self.method == "sandbox-exec":
            return [self.program, "-p", seatbelt_profile(policy), *argv]
        return argv


UNCONFINED = Confinement("nothing")


def is_system(path: Path) -> bool:
    """Whether every confined command can read it anyway."""
    return f"{path}/".startswith(_SYSTEM_PREFIXES)


def _bubblewrap_options(confinement: Confinement, policy: AccessPolicy) -> Iterator[str]:
    # Started by root, bubblewrap would keep the right to mount it all again, writable.
    yield from words("--unshare-all --cap-drop ALL --die-with-parent --new-session")
    yield from words("--dev /dev --tmpfs /tmp --setenv TMPDIR /tmp --unsetenv TMP --unsetenv TEMP")
    if confinement.has_proc:
        yield from ("--proc", "/proc")
    if policy.is_reviewer:
        yield "--share-net"
    mounted: dict[Path, str] = {}
    for path, kind in _wanted_mounts(policy):
        around = next((mounted[above] for above in path.parents if above in mounted), None)
        if kind == around or (kind, around) == ("hide", "copy"):
            continue
        if kind == "hide" and os.path.isfile(path):
            if around in ("read", "write"):
                yield from ("--dev-bind", os.devnull, str(path))
            continue
        mounted[path] = kind
        if kind == "copy":
            yield from (
                "--ro-bind" if policy.is_reviewer else "--bind",
                str(policy.copy),
                str(path),
            )
        elif kind == "write":
            yield from ("--bind", str(path), str(path))
        elif kind == "hide":
            yield from ("--tmpfs", str(path))
        elif str(path) in _LINUX_SYSTEM and path.is_symlink():
            yield from ("--symlink", os.readlink(path), str(path))
        elif path.is_symlink() and path.is_file() and path.resolve() in policy.readable:
            # A program finds the rest of its install through its own real path.
            yield from ("--symlink", str(path.resolve()), str(path))
        elif path.name == "node_modules" and not policy.is_reviewer:
            yield from _node_modules(confinement.program, path)
        else:
            yield from ("--ro-bind", str(path), str(path))
    yield from ("--remount-ro", "/", "--chdir", str(policy.project))


def _wanted_mounts(policy: AccessPolicy) -> list[tuple[Path, str]]:
    """Return each path with what is done to it, the outer ones first."""
    names = _LINUX_ETC
    if policy.is_reviewer:
        names = names + _LINUX_ETC_ONLINE
    base = [*map(Path, _LINUX_SYSTEM), *(p for name in names for p in Path("/etc").glob(name))]
    wanted = {path: "read" for path in (*base, *policy.readable) if os.path.exists(path)}
    wanted |= dict.fromkeys(policy.writable, "write")
    wanted |= {p: "hide" for p in policy.hidden if p.parent != p and os.path.exists(p)}
    wanted[policy.project] = "copy"
    return sorted(wanted.items(), key=lambda item: len(item[0].parts))


def _node_modules(program: str, path: Path) -> list[str]:
    """Return options that mount node_modules so that caches written there go to memory."""
    if _can_overlay(program, path):
        return ["--overlay-src", str(path), "--tmp-overlay", str(path)]
    caches = [path / name for name in _NODE_CACHES if (path / name).is_dir()]
    return ["--ro-bind", str(path), str(path), *(w for c in caches for w in ("--tmpfs", str(c)))]


@cache
def _can_overlay(program: str, path: Path) -> bool:
    """Whether an overlay works here, which takes bubblewrap 0.11 and a kernel that allows it."""
    options = ["--unshare-all", "--ro-bind", "/", "/", "--overlay-src", str(path)]
    argv = [program, *options, "--tmp-overlay", str(path), "/bin/sh", "-c", ":"]
    return subprocess.run(argv, capture_output=True, env={}, check=False).returncode == 0


def seatbelt_profile(policy: AccessPolicy) -> str:
    """Return the policy as a profile for sandbox-exec, in which later rules win.

    macOS has one loopback for all, so there a command gets no network.
    """
    writable = [policy.temporary, *policy.writable]
    readable = [*map(Path, _MACOS_SYSTEM), *policy.readable]
    if policy.is_reviewer:
        readable.append(policy.copy)
    else:
        writable.append(policy.copy)
    # Git's folder is closed to writing even before it exists, since a hook there runs unconfined.
    frozen = [*policy.readable, policy.copy / ".git"]
    rules = [
        (policy.project, "deny file-read-data"),
        *((path, "allow file-read-data") for path in readable),
        *((path, "allow file-read* file-read-data file-write*") for path in writable),
        *((path, "deny file-write*") for path in frozen),
        *((path, "deny file-read-data file-write*") for path in policy.hidden),
    ]
    # The profile matches real paths.
    real = [(Path(os.path.realpath(path)), rule) for path, rule in rules]
    lines = [
        "(version 1)",
        "(deny default)",
        "(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)",
        "(allow signal process-info* (target same-sandbox))",
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        '(allow file-read-data (literal "/"))',
        '(allow file-write-data (literal "/dev/null") (subpath "/dev/fd"))',
    ]
    if policy.is_reviewer:
        lines += _MACOS_ONLINE
    for path, rule in sorted(real, key=lambda item: len(item[0].parts)):
        lines.append(f"({rule} (subpath {json.dumps(str(path), ensure_ascii=False)}))")
    return "\n".join(lines)


def _unavailable(reviewer: str | None, cause: str, fix: str) -> XreviewError:
    """Build the error that says why confinement is unavailable and what to do."""
    subject = "A model's command"
    other_way = "a person can pass --unconfined to `prove` or `fix`, and read it before it runs"
    if reviewer:
        subject, other_way = reviewer, "use another reviewer"
    return XreviewError(
        "confinement_unavailable",
        f"{subject} cannot be confined here: {cause}.",
        f"{fix} Or {other_way}.",
        fix=fix,
    )


def find_confinement(project: Path, reviewer: str | None = None) -> Confinement:
    """Return this system's method, once a probe shows it works. `reviewer` is who needs it."""
    method, name, how_to_get_it = system.confiner()
    folders = [
        folder
        for folder in os.get_exec_path()
        if os.path.isabs(folder) and not Path(folder).is_relative_to(project)
    ]
    if (program := shutil.which(name, path=os.pathsep.join(folders))) is None:
        raise _unavailable(reviewer, f"{name} is not on PATH", how_to_get_it)
    confinement = Confinement(method, program)
    problem = probe(confinement)
    if problem and "mount proc" in problem:
        confinement = Confinement(method, program, has_proc=False)
        problem = probe(confinement)
    if problem:
        raise _unavailable(reviewer, f"{name} {problem}", system.why_confinement_fails())
    return confinement


def probe(confinement: Confinement) -> str | None:
    """Try what must work and what must not, on its own files and port. Return what went wrong.

    On Linux it uses only what the shell has built in, since NixOS has no other program in /bin.
    """
    with (
        tempfile.TemporaryDirectory(prefix="xreview-") as folder,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        top = Path(folder).resolve()
        policy = AccessPolicy(top / "copy", top / "project", top / "temporary")
        for made in (policy.copy, policy.project, policy.temporary):
            made.mkdir()
        (top / "marker").write_text("marker\n")
        outside = shlex.quote(str(top))
        script = f"read _ < {outside}/marker && echo marker-was-read; echo > {outside}/escaped; "
        if not confinement.mounts:
            port = server.getsockname()[1]
            script += f"! command -v nc || nc -z 127.0.0.1 {port} && echo network-is-open; "
        script += "echo > written; echo done; read _"
        try:
            output, has_own_network = _run_probe(confinement.argv(policy, script), policy.copy)
        except OSError as error:
            return f"does not run ({one_line(str(error))})"
        is_online = "network-is-open" in output or (confinement.mounts and not has_own_network)
        faults = {
            f"does not run ({one_line(output)})": not (policy.copy / "written").exists(),
            "lets a command read outside its copy": "marker-was-read" in output,
            "lets a command write outside its copy": (top / "escaped").exists(),
            "leaves the network open": is_online,
        }
        return next((fault for fault, found in faults.items() if found), None)


def _run_probe(argv: list[str], folder: Path) -> tuple[str, bool]:
    """Run the probe. Return its output, and whether it had a network of its own."""
    pipe, output = subprocess.PIPE, b""
    with subprocess.Popen(
        argv,
        cwd=folder,
        env={"PATH": "/usr/bin:/bin"},
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        deadline = threading.Timer(_PROBE_SEC, process.kill)
        deadline.start()
        while (line := process.stdout.readline()) not in (b"", b"done\n"):
            output += line
        has_own_network = not system.IS_MAC and _has_own_network(process.pid)
        process.communicate()
        deadline.cancel()
    return output.decode(errors="replace"), has_own_network


def _has_own_network(pid: int) -> bool:
    """Whether a process below this one is in another network namespace than xreview."""
    for one in below(pid):
        with suppress(FileNotFoundError, PermissionError):
            if os.readlink(f"/proc/{one}/ns/net") != os.readlink("/proc/self/ns/net"):
                return True
    return False
