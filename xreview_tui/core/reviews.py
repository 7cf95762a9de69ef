"""A review, what was asked of it, and its turns."""

import re
from typing import Literal

from msgspec import Struct, field

from xreview_tui.core.actors import Actor, Owner
from xreview_tui.core.answers import Verdict
from xreview_tui.core.coverage import Coverage
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import Severity
from xreview_tui.core.proofs import Refinement
from xreview_tui.core.settings import Settings
from xreview_tui.core.turn_kinds import TurnKind
from xreview_tui.core.wording import short_list

Mode = Literal["advisory", "gate"]
CopyMode = Literal["copy", "hardlink"]
ScopeKind = Literal["uncommitted", "base", "task", "staged", "commit", "branch", "paths", "plan"]

NO_EVIDENCE = "no evidence was supplied for"  # how such a gap begins in an older record
SOLE_MEMBER = "main"


class Brief(Struct, frozen=True, omit_defaults=True):
    """The author's account of the work."""

    task: str | None = None
    goal: str | None = None
    requirements: str | None = None
    constraints: str | None = None
    artifact_type: str | None = None
    primary_target: str | None = None
    changed_files: tuple[str, ...] = ()
    open_concerns: str | None = None
    review_ask: str | None = None


class Refine(Struct, frozen=True):
    """The options of `refine`."""

    min_severity: Severity = "WARN"
    agent: str | None = None  # writes the fixes, in place of the author's CLI


class Overlaid(Struct, frozen=True):
    """A git object that is reviewed in place of the working tree's file."""

    path: str
    mode: int
    oid: str


class Request(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What `start` is asked for. Paths are absolute, or relative to the working directory."""

    mode: Mode = "advisory"
    paths: tuple[str, ...] = ()
    base: str | None = None
    staged: bool = False
    commit: str | None = None
    branch: str | None = None
    plan: str | None = None
    committed: bool = False
    reuse: bool = False
    whole: bool = False  # This round builds on no earlier one.
    full_context: bool = False
    authors: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()  # more than one is a panel
    model: str | None = None
    effort: str | None = None
    allow_same_family: bool = False
    parts: tuple[str, ...] = ()  # ("auto",), or the names of parts
    review_id: str | None = None
    timeout_sec: float | None = None
    copy_mode: CopyMode | None = None
    workspace: Literal["outside", "inside"] | None = None  # a stored None is inside
    question: str | None = None
    brief: Brief = Brief()
    cold: bool = False
    no_run: bool = False
    checks: tuple[str, ...] = ()
    trust_checks: bool = False
    claims: str | None = None
    evidence: tuple[str, ...] = ()
    close: bool = False
    prove: bool = False
    refine: Refine | None = None
    overlay: tuple[Overlaid, ...] = ()  # the patch that `refine` has made so far
    # The skill's rule for paths: they may be ignored, unchanged, or outside the project.
    accepts_any_path: bool = field(default=False, name="lenient")

    @property
    def goes_on_to_proofs(self) -> bool:
        """Whether the supervisor takes further turns after the verdict."""
        return self.prove or self.refine is not None

    def may_run(self, settings: Settings) -> bool:
        """Whether code may run unasked: with the `run` tool, or as a finding's own proof."""
        return settings.run and not self.no_run

    @property
    def names_commits(self) -> bool:
        """Whether it asks for advice on a commit or a branch, whose authors are their own."""
        return self.branch is not None or (self.commit is not None and self.mode == "advisory")

    @property
    def covers_task(self) -> bool:
        """Whether it asks for a gate of the whole task. The skill's paths do not narrow one."""
        is_part = self.staged or (self.commit, self.branch, self.plan) != (None, None, None)
        is_whole = not is_part and (not self.paths or self.accepts_any_path)
        return self.mode == "gate" and is_whole


class Base(Struct, frozen=True):
    """What a diff starts from: a commit, with some files as they were at an earlier one."""

    commit: str | None  # None is the empty tree
    pinned: tuple[str, ...] = ()  # files in which the commit has the task's own unreviewed edits
    pinned_at: str | None = None  # the earlier commit

    @property
    def earliest(self) -> str | None:
        """The oldest commit that any file's diff starts from."""
        return self.pinned_at if self.pinned else self.commit


class Scope(Struct, frozen=True):
    """What is under review, with every name resolved."""

    kind: ScopeKind
    base: str | None = None  # the commit that the diff starts from; None is the empty tree
    commit: str | None = None
    paths: tuple[str, ...] = ()  # relative to the project's root
    plan: str | None = None
    external: tuple[str, ...] = ()
    pinned: tuple[str, ...] = field(default=(), name="held")  # as in Base
    pinned_at: str | None = field(default=None, name="held_from")
    left_out: str | None = None  # the commits that --base skipped
    partial: bool = False  # and no person agreed to that, so its PASS completes nothing
    branch: str | None = None  # as --branch named it
    trunk: str | None = None  # the commit whose rules and settings judge that branch

    @property
    def start(self) -> Base:
        return Base(self.base, self.pinned, self.pinned_at)

    @property
    def whole(self) -> bool:
        """Whether its snapshots are of the whole working tree, so that their digests compare."""
        return self.kind in ("uncommitted", "base", "task")

    def __str__(self) -> str:
        since = f"since {self.base[:10]}" if self.base else "from an empty start"
        within = f" in {', '.join(self.paths)}" if self.paths else ""
        if self.pinned:
            since += f", and its earlier edits to {short_list(self.pinned)}"
        return {
            "uncommitted": f"the uncommitted change{within}",
            "base": f"everything {since}{within}",
            "task": f"the whole task{' as committed' if self.commit else ''}, {since}",
            "staged": f"the staged change{within}",
            "commit": f"commit {(self.commit or '')[:10]}{within}",
            "branch": f"the branch {self.branch}{within}",
            "paths": ", ".join(self.paths + self.external) or "the whole project",
            "plan": f"the plan {(self.plan or '').rpartition('/')[2]}",
        }[self.kind]


class Change(Struct, frozen=True, array_like=True):
    path: str
    status: Literal["added", "modified", "deleted"]
    mode: int = 0
    oid: str = ""


class Withheld(Struct, frozen=True):
    """A file that was kept from the reviewer, and why."""

    path: str
    reason: str
    changed: bool = False

    def __str__(self) -> str:
        return f"{self.path} ({self.reason})"


class SnapshotRecord(Struct, frozen=True, kw_only=True):
    """What a turn's reviewers were given. The hashes name blobs in the ledger."""

    content_digest: str
    files: int
    bytes: int
    changed: int
    withheld: tuple[Withheld, ...] = ()
    changes_sha256: str
    diff_sha256: str
    manifest_sha256: str
    masks: tuple[str, ...] = ()  # the place and kind of each on a changed line


class CheckResult(Struct, frozen=True):
    name: str
    command: str
    status: Literal["passed", "failed", "could_not_run", "untrusted", "changed_content"]
    exit_code: int | None = None
    output: str = ""
    detail: str = ""


class Member(Struct, frozen=True):
    """One reviewer's share of a turn. A plain review has one; a panel or a split has several."""

    name: str
    reviewer: str  # the first candidate; the receipts say who really answered
    part: str | None = None
    files: tuple[str, ...] = ()


class Turn(Struct, frozen=True, kw_only=True):
    """One step of a review's conversation. `turn_kinds.py` says what each kind does."""

    number: int
    kind: TurnKind
    by: Actor
    started_at: str
    ended_at: str | None = None
    question: str | None = None
    finding_id: str | None = None  # the finding that it debates
    position: str | None = None  # the author's, in that debate
    finding_ids: tuple[str, ...] = ()  # those that it challenges, proves or fixes
    timeout_sec: float = 0
    snapshot: SnapshotRecord
    members: tuple[Member, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    verdict: Verdict | None = None
    verdict_reason: str | None = None  # why it differs from the reviewer's own word
    # Members whose FAIL only repeated what a person had settled.
    counted_as_pass: tuple[str, ...] = field(default=(), name="excused")
    iteration: int | None = None
    events_before: int = 0  # how many gate events its task had when it began
    dispute_summary: str | None = None
    not_assessed: tuple[str, ...] = ()
    coverage: Coverage | None = None
    notices: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()  # candidates that were not tried, and why
    cancelled: bool = False
    lost: bool = False  # its supervisor died, perhaps after every attempt had its answer
    follows: bool = False  # The supervisor went on to it, and the verdict before is the answer.
    change_id: str | None = None  # of a gate's diff; a trivial rebase keeps it
    carried_from: tuple[int, int] | None = None  # the review and turn that gave its PASS
    criteria: dict[str, str] = {}  # a hash of its rules, and of each field of its brief
    told: dict[str, tuple[str, ...]] = {}  # by member, hashes of what need not be sent again
    requests_sha256: str | None = None  # the user's requests that its conversations have had

    @property
    def summary(self) -> str | None:
        """What its caller wrote or named, for logs and searches."""
        return self.question or self.position or ", ".join(self.finding_ids) or None


class Closure(Struct, frozen=True):
    """When, how and by whom a review was closed."""

    at: str
    by: Actor
    archive: str | None = None
    reason: str | None = None
    forced: bool = False
    processes_stopped: int = 0


class Archived(Struct, frozen=True):
    """The ledger's note of a sandbox that was kept."""

    name: str
    path: str
    at: str
    reason: str


class Review(Struct, frozen=True, kw_only=True):
    uid: int = 0  # the ledger's own key
    project_id: str
    review_id: str
    task_id: int | None = None
    status: Literal["proposed", "open", "closed"] = "open"
    request: Request
    scope: Scope = field(name="subject")
    authors: tuple[str, ...]
    reviewer: str
    same_family: bool = False
    owner: Owner = Owner()
    taken_over: bool = False  # the user has claimed it from the agent that started it
    created_at: str
    touched_at: str
    closure: Closure | None = None
    refinement: Refinement | None = None
    title: str = ""
    alias: str | None = None  # stands in for an id that was generated

    @property
    def handle(self) -> str:
        return self.alias or self.review_id

    @property
    def mode(self) -> Mode:
        return self.request.mode

    @property
    def gives_rounds(self) -> bool:
        """Whether its verdicts are rounds of its task, as only a gate of the whole task's are."""
        return self.scope.kind == "task"


def check_review_id(review_id: str) -> None:
    """Refuse an id that cannot name a review and its folder."""
    well_shaped = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}", review_id)
    if not well_shaped or ".." in review_id or review_id.lower() == "last":
        raise XreviewError(
            "bad_review_id",
            f"{review_id[:100]!r} cannot be a review id.",
            "Use 1 to 80 of A-Z a-z 0-9 . _ - starting with a letter or digit, "
            "without '..' and other than 'last'.",
        )
