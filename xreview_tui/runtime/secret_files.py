"""Finding the secret files inside the folders that a confined command may read."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from xreview_tui.core.redaction import redact
from xreview_tui.core.text import decode
from xreview_tui.runtime.confinement import is_system
from xreview_tui.snapshot.policy import Policy

_MAX_HIDDEN = 500  # Each takes a mount of its own, in every run.
_MAX_READ_BYTES = 5_000_000
_PEM_LABEL = re.compile(rb"-----BEGIN ([^\n-]*)")
_PUBLIC_LABELS = {b"CERTIFICATE", b"TRUSTED CERTIFICATE", b"PUBLIC KEY", b"X509 CRL"}
# Where package managers and git keep their logins. With no network, no command needs these.
_LOGIN_FILES = (
    *(b"/pip.conf", b"/pip.ini", b"/uv.toml", b"/auth.toml", b"/.condarc", b"/condarc"),
    *(b"/.yarnrc", b"/.yarnrc.yml", b"/bunfig.toml", b"/.bunfig.toml", b"/.gemrc"),
    *(b"/.bundle/config", b"/nuget.config", b"/.git/config"),
)
# Users add their own variables to these, and commands need them otherwise.
_ACTIVATION = re.compile(rb"/bin/(post)?activate(\.\w+)?\Z|/conda-meta/state\Z")


def secret_files(readable: Iterable[Path], root: Path, policy: Policy) -> list[Path]:
    """Return what to hide inside these paths. If that is too much, the fullest folders go whole."""
    tops = {path for path in readable if not is_system(path.resolve())}
    found: set[Path] = set()
    for top in tops:
        if tops.isdisjoint(top.parents):
            found.update(_secrets_under(top, root, policy))
    for folder, _ in Counter(path.parent for path in found).most_common():
        if len(found) <= _MAX_HIDDEN:
            break
        found = {path for path in found if path.parent != folder} | {folder}
    return sorted(found)


def _secrets_under(top: Path, root: Path, policy: Policy) -> Iterator[Path]:
    start = root if top.is_relative_to(root) else top.parent
    prefix = os.path.join(os.fsencode(start), b"")
    for name in _files_under(os.fsencode(top)):
        relative = name.removeprefix(prefix)
        if policy.has_secrets(relative) or (_has_a_login(name) and not policy.allows(relative)):
            path = Path(os.fsdecode(name))
            if path != top and path.is_symlink():
                path = path.resolve()
            if os.path.isfile(path) and not _has_only_certificates(path):
                yield path
        elif name.endswith(b".dist-info/direct_url.json"):
            yield from _secrets_installed_from(root, Path(os.fsdecode(name)))


def _has_a_login(name: bytes) -> bool:
    """Whether it is a package manager's config, or an activation script with a secret in it."""
    if name.lower().endswith(_LOGIN_FILES):
        return True
    return bool(_ACTIVATION.search(name)) and _has_a_secret(Path(os.fsdecode(name)))


def _has_a_secret(path: Path) -> bool:
    data = _read(path)
    if data is None or b"\0" in data:
        return False
    return redact(text := decode(data)) != text


def _files_under(top: bytes) -> Iterator[bytes]:
    """Yield each file, but none in a folder that cannot be listed, as a command could not."""
    if not os.path.isdir(top):
        yield top
    for folder, inner, names in os.walk(top):
        if b"__pycache__" in inner:  # Half of all the files, and none with a secret's name.
            inner.remove(b"__pycache__")
        for name in names:
            yield folder + b"/" + name


def _read(path: Path) -> bytes | None:
    """Return a file's bytes. None if it is unreadable, or too large to judge."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_READ_BYTES + 1)
    except OSError:
        return None
    return data if len(data) <= _MAX_READ_BYTES else None


def _has_only_certificates(path: Path) -> bool:
    """Whether it is a .pem of public certificates alone, which programs need to start."""
    if path.suffix.lower() != ".pem":
        return False
    labels = set(_PEM_LABEL.findall(_read(path) or b""))
    return bool(labels) and labels <= _PUBLIC_LABELS


def installed_from(root: Path, origin: Path) -> Iterator[Path]:
    """The files of the package with this direct_url.json, if pip installed it from the project."""
    try:
        url = urlsplit(json.loads(_read(origin) or b"")["url"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return  # No installer wrote that.
    if url.scheme != "file" or not Path(unquote(url.path)).resolve().is_relative_to(root):
        return
    for line in decode(_read(origin.with_name("RECORD")) or b"").splitlines():
        yield Path(os.path.normpath(origin.parent.parent / line.rsplit(",", 2)[0].strip('"')))


def _secrets_installed_from(root: Path, origin: Path) -> Iterator[Path]:
    """Yield the files with a secret that `pip install .` copied from the project."""
    for path in installed_from(root, origin):
        if path.name != "RECORD" and _has_a_secret(path):
            yield path
            yield from path.parent.glob(f"__pycache__/{path.stem}.*.pyc")
