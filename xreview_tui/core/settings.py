"""Every setting, with its type and its default. `trust.py` says who may set it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=10**9)]
Words = tuple[str, ...]
EvidenceKind = Literal["task", "goal", "requirements", "checks", "claims", "evidence", "rules"]


class Section(Struct, frozen=True, kw_only=True):
    pass


class Check(Section, frozen=True):
    command: Annotated[str, Meta(min_length=1)]
    name: str = ""
    timeout_sec: Seconds = 1800


class Profile(Section, frozen=True):
    """A reviewer: a CLI, and how to run it. Unset values come from the CLI's own settings."""

    cli: str | None = None
    command: Words = ()
    model: str | None = None
    effort: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    family: str | None = None
    pool: str | None = None
    login: Literal["subscription", "key"] | None = None


class GateSettings(Section, frozen=True):
    required: bool = True
    max_rounds: Count = 3
    require: tuple[EvidenceKind, ...] = ()
    rule_files: Words = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CONTRIBUTING.md", ".claude/rules/")
    generated_files: Words = (
        *("*.pb.go", "*_pb2.py", "*_pb2_grpc.py", "*.g.dart", "*.js.map", "*.css.map"),
        *("*.snap", "*.svg", "*.csv", "*.tsv", "*.jsonl"),
    )
    vendored_files: Words = ("/vendor/", "/third_party/", "node_modules/")
    push_branches: Words = ()
    allow_skip: bool = False
    require_plan: bool = False
    dropped_checks: Words = ()
    report: str = "final-report.md"


class SecretSettings(Section, frozen=True):
    patterns: Words = ()
    allow: Words = ()
    agent_files: Words = ()
    # What the user's file withholds, whatever a project allows: its `patterns`, less its `allow`.
    own_patterns: Words = ()


class Limits(Section, frozen=True):
    snapshot_files: Count = 300_000
    snapshot_bytes: Count = 5_000_000_000
    changed_bytes: Count = 200_000_000
    file_bytes: Count = 10_000_000
    prompt_chars: Count = 1_000_000
    inline_diff_chars: Count = 100_000
    line_bytes: Count = 32_000_000
    output_bytes: Count = 1_000_000_000
    findings: Count = 1000


class ProofSettings(Section, frozen=True):
    agent: str | None = None
    timeout_sec: Seconds = 300
    readable: Words = ()
    env: Words = ()


class BudgetSettings(Section, frozen=True):
    daily_usd: Annotated[float, Meta(ge=0)] | None = None
    daily_attempts: Annotated[int, Meta(ge=0)] | None = None


class UiSettings(Section, frozen=True):
    theme: str = "dark"
    ascii: bool = False
    bell: bool = True
    desktop_notifications: bool = False


class HookSettings(Section, frozen=True):
    require_check: bool = False
    background: bool = False
    send_requests: bool = False
    turn_reviews: bool = False


class SuggestRule(Section, frozen=True):
    advice: Literal["review", "skip", "off"] | None = None
    why: str | None = None
    paths: Words | None = None
    words: Words | None = None
    lines: Count | None = None


class AllocatorSettings(Section, frozen=True):
    model: str = "Qwen/Qwen3-0.6B"
    revision: str | None = None


class Settings(Section, frozen=True):
    author: Words = ()
    trunk: str = ""
    reviewers: Words = ("codex", "claude", "kimi", "gemini")
    timeout_sec: Seconds = 1800
    quiet_after: Seconds = 120
    orphan_after: Seconds = 3600
    copy_mode: Literal["copy", "hardlink"] = "copy"
    workspace: Literal["outside", "inside"] = "outside"
    max_parallel: Count = 4
    approve: bool = False
    repair: bool = True
    run: bool = True
    gate: GateSettings = GateSettings()
    check: tuple[Check, ...] = ()
    secrets: SecretSettings = SecretSettings()
    limits: Limits = Limits()
    proof: ProofSettings = ProofSettings()
    budget: BudgetSettings = BudgetSettings()
    ui: UiSettings = UiSettings()
    hook: HookSettings = HookSettings()
    allocator: AllocatorSettings = AllocatorSettings()
    keys: dict[str, Words] = field(default_factory=dict)
    suggest: dict[str, SuggestRule] = field(default_factory=dict)
    profiles: dict[str, Profile] = field(default_factory=dict)


# Worked out from the others. No file sets them, and `config` does not list them.
DERIVED = ("secrets.own_patterns",)
