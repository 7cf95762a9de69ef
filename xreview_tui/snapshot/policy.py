"""Which files the reviewer may not see, and why."""

import re
from collections.abc import Collection

from xreview_tui.config.roots import REPORT, SANDBOXES
from xreview_tui.core.masking import mask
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

_AGENT_NAMES = frozenset(
    b".git .claude .claude.json .codex .cursor .cursorrules .windsurf .windsurfrules .idea .vscode "
    b".zed .mcp.json .agents .gemini .geminiignore .kimi .kimi-code .opencode opencode.json "
    b"opencode.jsonc .continue .cline .clinerules .roo .aider.conf.yml .rgignore .xreview".split()
)
_SECRET_FOLDERS = frozenset(b".ssh .aws .gnupg .kube .azure .secrets".split())
_SECRET_FILE = re.compile(
    rb"\.env([.\-_].*)?|\.envrc|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$).*"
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
    rb"(?:.*/)?%b(?:/|\Z)|%b\Z" % (re.escape(SANDBOXES.encode()), re.escape(REPORT.encode())),
    re.DOTALL,
)


def is_output(path: bytes) -> bool:
    """xreview's own files are outside the digest and every diff."""
    return _OUTPUT.match(path) is not None


def outputs_among(paths: Collection[bytes]) -> set[bytes]:
    """There is seldom any, which one search through all the names can tell."""
    names = b"\0".join(paths)
    suspect = SANDBOXES.encode() in names or REPORT.encode() in names
    return set(filter(is_output, paths)) if suspect else set()


def workspace_name(path: bytes) -> bytes:
    """Instruction files and agents' config are renamed, to be read and not obeyed."""
    names = path.lower().split(b"/")
    if _AGENT_NAMES.isdisjoint(names) and names[-1] not in _INSTRUCTIONS:
        return path
    parts = path.split(b"/")
    for at, name in enumerate(names):
        if name in _AGENT_NAMES or (at == len(names) - 1 and name in _INSTRUCTIONS):
            parts[at] += AS_TEXT.encode()
    return b"/".join(parts)


class Policy:
    def __init__(self, settings: Settings) -> None:
        self.file_limit = settings.limits.file_bytes
        self._added = path_matcher(settings.secrets.patterns, "secrets.patterns")
        self._allowed = path_matcher(settings.secrets.allow, "secrets.allow")
        self._as_text = path_matcher(settings.secrets.agent_files, "secrets.agent_files")
        self._folders: dict[bytes, tuple[bool, bool]] = {}

    def _kinds(self, path: bytes) -> tuple[bool, bool]:
        """Whether its name makes it an agent's config, and whether a secret."""
        folder, _, name = path.lower().rpartition(b"/")
        if folder not in self._folders:
            names = set(folder.split(b"/"))
            self._folders[folder] = bool(names & _AGENT_NAMES), bool(names & _SECRET_FOLDERS)
        in_agents, in_secrets = self._folders[folder]
        named = _SECRET_FILE.fullmatch(name) is not None and not _SAMPLE.search(name)
        # Composer's and Codex's login. Elsewhere, auth.json is usually a translation.
        is_login = name == b"auth.json" and (in_agents or not folder)
        return in_agents or name in _AGENT_NAMES, in_secrets or named or is_login or self._added(
            path
        )

    def allows(self, path: bytes) -> bool:
        return self._allowed(path)

    def masked(self, path: bytes, data: bytes) -> bytes:
        return data if self._allowed(path) else mask(data).data

    def is_secret(self, path: bytes, is_key: bool = False) -> bool:
        return (is_key or self._kinds(path)[1]) and not self._allowed(path)

    def withholds(self, path: bytes, size: int = 0, is_key: bool = False) -> str | None:
        is_agents, is_secret = self._kinds(path)
        if is_agents and not self._as_text(path):
            return AGENT_CONFIG
        if (is_secret or is_key) and not self._allowed(path):
            return SECRET
        return TOO_LARGE if size > self.file_limit else None
