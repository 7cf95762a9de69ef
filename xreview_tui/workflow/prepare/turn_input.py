"""What a turn is asked to do, and the material that it works on."""

from collections.abc import Collection

from msgspec import Struct

from xreview_tui.core.coverage import FileKind
from xreview_tui.core.findings import Finding
from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Scope, Turn, Withheld
from xreview_tui.core.secrets.memory import SecretMemory
from xreview_tui.core.turn_kinds import Kind, TurnKind, kind_of
from xreview_tui.prompts.compose import Document
from xreview_tui.workflow.prepare.comparison import Comparison
from xreview_tui.workflow.queries.records import Record


class TurnRequest(Struct, frozen=True, kw_only=True):
    """What a caller asks of one turn. A review's `Request` applies to all of its turns."""

    kind: TurnKind
    question: str | None = None
    debated: Finding | None = None
    position: str | None = None  # the author's, in that debate
    findings: tuple[Finding, ...] = ()  # to challenge, prove or fix
    timeout_sec: float | None = None
    close: bool = False  # the review, when the turn ends
    follows: bool = False  # The supervisor asks for it, after a verdict.


class Baseline(Struct, frozen=True):
    """An earlier round that a prompt may build on. `baselines.py` chooses it."""

    review_uid: int
    turn: Turn
    seen: frozenset[str]  # the files whose diff its reviewer saw and assessed
    changed: dict[str, str]  # what has changed since, by file

    def news(self, share: dict[str, str], whole: Collection[str]) -> dict[str, str]:
        """Return what is left to show of a share of the diff, and of files that have left it."""
        news = {path: text for path, text in share.items() if path not in self.seen}
        for path, text in self.changed.items():
            if path in share or path not in whole:
                news.setdefault(path, text)
        return dict(sorted(news.items()))


class TurnInput(Struct, frozen=True, kw_only=True):
    """What one turn is about, before it is divided among members."""

    asked: TurnRequest
    request: Request
    scope: Scope
    task: Task | None
    record: Record | None = None  # None for a review that is only now starting
    diff: dict[str, str] = {}
    kinds: dict[str, FileKind] = {}
    withheld: tuple[Withheld, ...] = ()
    documents: list[Document] = []
    background: list[Document] = []  # last in line for room in the prompt
    missing: tuple[str, ...] = ()
    diff_gaps: list[str] = []
    change_id: str | None = None
    secrets: SecretMemory | None = None  # as its snapshot left it, if it took one
    comparison: Comparison | None = None  # of that snapshot with earlier ones
    since_last_round: Document | None = None
    last_pass: Baseline | None = None

    @property
    def kind(self) -> Kind:
        return kind_of(self.asked.kind)

    @property
    def left_out(self) -> list[str]:
        """The parts of the work that the reviewer cannot be shown."""
        return [*filter(None, [self.scope.left_out]), *self.diff_gaps]
