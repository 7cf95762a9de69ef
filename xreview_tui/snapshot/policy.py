"""Which files the reviewer may not see, and why."""

import re
from collections.abc import Callable, Collection

from xreview_tui.config.roots import REPORT, SANDBOXES
from xreview_tui.core.languages import is_program
from xreview_tui.core.patterns import path_matcher
from xreview_tui.core.settings import Settings

MATERIAL = ".xreview"  # the workspace folder for the diff and other prepared material
AS_TEXT = ".as-text"

# Only where git cannot say what belongs to the project.
BUILD_FOLDERS = frozenset(
    b".venv venv node_modules __pycache__ .next dist build target .tox .mypy_cache "
    b".pytest_cache .ruff_cache .gradle .DS_Store".split()
)

SECRET, AGENT_CONFIG = "secret file", "agent or editor config"
ENCRYPTED, TOO_LARGE = "kept encrypted in the repository", "over limits.file_bytes"
COPY_OF, HIDDEN = "copy of", "source that only a local ignore rule hides"

_AGENT_NAMES = frozenset(
    b".git .claude .claude.json .codex .cursor .cursorrules .windsurf .windsurfrules .idea .vscode "
    b".zed .mcp.json .agents .gemini .geminiignore .kimi .kimi-code .opencode opencode.json "
    b"opencode.jsonc .continue .cline .clinerules .roo .aider.conf.yml .rgignore .xreview".split()
)
_SETTINGS = (b".json", b".jsonc", b".toml", b".yml", b".yaml")
_SECRET_FOLDERS = frozenset(b".ssh .aws .gnupg .kube .azure .secrets".split())
_SECRET_FILE = re.compile(
    rb"\.env([.\-_].*)?|\.envrc|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*"
    rb"|env\.(prod|production|staging|stage|dev|development|local)"
    rb"|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)"
    rb"|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.dockercfg|kubeconfig"
    rb"|\.?credentials(\.(json|ya?ml|toml|ini|xml|csv))?|\.?secrets?\.(json|ya?ml|toml|ini)"
    rb"|(client_secret|service[-_]account).*\.json",
    re.DOTALL,
)
_SAMPLE = re.compile(rb"[._-](example|sample|template|dist)(\.|$)")
# Some CLIs obey these wherever they lie, whatever their flags say.
_INSTRUCTIONS = frozenset(
    b"agents.md agents.override.md claude.md claude.local.md gemini.md context.md".split()
)
_OUTPUT = re.compile(
    rb"%b(?:/|\Z)|%b\Z" % (re.escape(SANDBOXES.encode()), re.escape(REPORT.encode()))
)


def is_output(path: bytes) -> bool:
    """Whether it is xreview's own, at the project's root, and so outside the digest and diffs."""
    return _OUTPUT.match(path) is not None


def outputs_among(paths: Collection[bytes]) -> set[bytes]:
    """Returns the paths that are xreview's own output.

    There is seldom any, which one search through all the names can tell.
    """
    names = b"\0".join(paths)
    suspect = SANDBOXES.encode() in names or REPORT.encode() in names
    return set(filter(is_output, paths)) if suspect else set()


def _with_a_part(paths: Collection[bytes], is_wanted: Callable[[bytes], object]) -> list[bytes]:
    """Returns the paths in which a folder's or the file's name, in lower case, is wanted.

    Names repeat and few are wanted, so this is much quicker than judging each path.
    """
    names = set(b"/".join(paths).lower().split(b"/"))
    if not (wanted := set(filter(is_wanted, names))):
        return []
    return [path for path in paths if not wanted.isdisjoint(path.lower().split(b"/"))]


def is_sample(path: bytes) -> bool:
    return _SAMPLE.search(path.lower().rpartition(b"/")[2]) is not None


def has_secret_name(path: bytes) -> bool:
    """Whether the file's own name, whatever its folder, is that of a secret file."""
    name = path.lower().rpartition(b"/")[2]
    if not _SECRET_FILE.fullmatch(name) or is_sample(name):
        return False
    return not (name.startswith(b"id_") and is_program(name))


def workspace_name(path: bytes) -> bytes:
    """Returns a file's path in the copy.

    Instruction files and agents' config are renamed, to be read and not obeyed.
    """
    names = path.lower().split(b"/")
    if _AGENT_NAMES.isdisjoint(names) and names[-1] not in _INSTRUCTIONS:
        return path
    parts = path.split(b"/")
    for at, name in enumerate(names):
        if name in _AGENT_NAMES or (at == len(names) - 1 and name in _INSTRUCTIONS):
            parts[at] += AS_TEXT.encode()
    return b"/".join(parts)


def workspace_names(paths: Collection[bytes]) -> dict[bytes, bytes]:
    """Maps each file's path in the copy to its path in the project."""
    named = dict(zip(paths, paths, strict=True))
    renamed = _with_a_part(paths, (_AGENT_NAMES | _INSTRUCTIONS).__contains__)
    for path in renamed:
        del named[path]
    return named | {workspace_name(path): path for path in renamed}


class Policy:
    def __init__(self, settings: Settings) -> None:
        secrets, self.file_limit = settings.secrets, settings.limits.file_bytes
        self._own = path_matcher(secrets.own_patterns, "secrets.patterns")
        self._added = path_matcher(secrets.patterns, "secrets.patterns")
        self._allowed = path_matcher(secrets.allow, "secrets.allow")
        self._as_text = path_matcher(secrets.agent_files, "secrets.agent_files")
        self._has_patterns = bool(secrets.patterns or secrets.own_patterns)
        self._folders: dict[bytes, tuple[bool, bool]] = {}

    def _kinds(self, path: bytes) -> tuple[bool, bool]:
        """Whether its name makes it an agent's config, and whether a secret."""
        folder, _, name = path.lower().rpartition(b"/")
        if folder not in self._folders:
            names = set(folder.split(b"/"))
            self._folders[folder] = bool(names & _AGENT_NAMES), bool(names & _SECRET_FOLDERS)
        in_agents, in_secrets = self._folders[folder]
        is_secret = in_secrets or has_secret_name(name)
        if name == b"auth.json":  # Composer's and Codex's login. Elsewhere it is a translation.
            is_secret = is_secret or in_agents or not folder
        elif name == b"config.json":
            is_secret = is_secret or folder.rpartition(b"/")[2] == b".docker"
        if self._has_patterns:
            is_secret = is_secret or self.is_declared(path)
        return in_agents or name in _AGENT_NAMES, is_secret

    def named_among(self, paths: Collection[bytes]) -> Collection[bytes]:
        """Returns the paths that their names could withhold, and perhaps more.

        It is a quick filter.
        """
        if self._has_patterns:
            return paths
        known = _AGENT_NAMES | _SECRET_FOLDERS | {b"auth.json", b".docker"}
        return _with_a_part(paths, lambda name: name in known or _SECRET_FILE.fullmatch(name))

    def is_declared(self, path: bytes) -> bool:
        """Whether `secrets.patterns` names it."""
        return self._own(path) or self._added(path)

    def allows(self, path: bytes) -> bool:
        """Whether `secrets.allow` lets it out. No project overrules the user's own patterns."""
        return self._allowed(path) and not self._own(path)

    def is_secret(self, path: bytes, is_key: bool = False) -> bool:
        return (is_key or self._kinds(path)[1]) and not self.allows(path)

    def has_secrets(self, path: bytes) -> bool:
        """Whether it is withheld for its secrets: a secret file, or an agent's settings.

        An agent's rules and commands are not, and projects often keep copies of those.
        """
        is_agents, is_secret = self._kinds(path)
        if is_agents and path.endswith(_SETTINGS) and not self._as_text(path):
            return True
        return is_secret and not self.allows(path)

    def withholds(self, path: bytes, size: int = 0, is_key: bool = False) -> str | None:
        is_agents, is_secret = self._kinds(path)
        if is_agents and not self._as_text(path):
            return AGENT_CONFIG
        if (is_secret or is_key) and not self.allows(path):
            return SECRET
        return TOO_LARGE if size > self.file_limit else None
