"""The documents that go to a reviewer beside the code."""

from pathlib import PurePosixPath

from xreview_tui.config.load import settings_from, user_table
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import Task
from xreview_tui.core.patterns import path_matcher
from xreview_tui.core.reviews import Brief, CheckResult, Request, Scope
from xreview_tui.core.secrets import MARKER
from xreview_tui.core.settings import EvidenceKind
from xreview_tui.core.text import decode, path_text
from xreview_tui.core.trust import is_prose_pattern
from xreview_tui.prompts.compose import MASKS_FILE, Document
from xreview_tui.snapshot.git import EXECUTABLE, FILE, Git
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.attachments import PLAN_FILE, Attachments, placed_in
from xreview_tui.workflow.prepare.base_rules import base_and_settings
from xreview_tui.workflow.prepare.scopes import Snapshot
from xreview_tui.workflow.queries.content import base_tree
from xreview_tui.workflow.queries.records import stored_diff
from xreview_tui.workflow.queries.secrets import redacted

RULES_FILE = f"{MATERIAL}/rules.txt"
_CHECK_CHARS = 4_000
_MAX_OTHER_MASKS = 30

_GAPS: dict[EvidenceKind, str] = {
    "task": "the task (--task)",
    "goal": "the goal (--goal)",
    "requirements": "the requirements (--requirements)",
    "checks": "check output (--check)",
    "claims": "the author's draft report (--claims-file)",
    "evidence": "the action log (--evidence)",
    "rules": "rule files at the task's base (gate.rule_files)",
}


def rule_files(ctx: Context, scope: Scope, task: Task | None, snapshot: Snapshot) -> list[Document]:
    """Return a document of the project's rule files, as they were at the task's base."""
    base, settings = base_and_settings(ctx, scope, task)
    git, masker, policy = Git(ctx.root), snapshot.masker, snapshot.masker.policy
    is_rule = path_matcher(settings.rule_files, "gate.rule_files")
    # A pattern that needs no trust, such as `*.md`, must not send an agent's withheld config.
    own = settings_from(user_table(), {}).gate.rule_files
    chosen = tuple(one for one in settings.rule_files if one in own or not is_prose_pattern(one))
    is_chosen = path_matcher(chosen, "gate.rule_files")
    changed = (PurePosixPath(change.path) for change in snapshot.selection.changes)
    above = {b"", *(bytes(folder) for path in changed for folder in path.parents)}
    rules = {
        path: oid
        for path, (mode, oid) in base_tree(ctx, base).items()
        if path.rpartition(b"/")[0] in above or path.startswith((b".", b"docs"))
        if mode in (FILE, EXECUTABLE) and is_rule(path)
        if not policy.is_secret(path) and path not in masker.memory.copies
        if is_chosen(path) or not policy.withholds(path)
    }
    texts = zip(rules, git.blobs(list(rules.values()), policy.file_limit), strict=True)
    text = "\n\n".join(
        f"=== {path_text(path)}\n{decode(masker.masked(path, data or b'(too large)'))}"
        for path, data in texts
    )
    title = "the project's rules, as they stood before this task"
    return [Document(title, RULES_FILE, text)] if text else []


def earlier_plan(ctx: Context, task: Task | None) -> list[Document]:
    """Return a document of the task's last reviewed plan, if it has one."""
    reviews = ctx.ledger.task_reviews(task.id) if task else []
    for review in reversed(reviews):
        if review.scope.kind == "plan" and (turns := ctx.ledger.turns(review.uid)):
            text = stored_diff(ctx, turns[-1].snapshot)[PLAN_FILE]
            return [Document(f"the plan that review {review.review_id} examined", PLAN_FILE, text)]
    return []


def check_output(checks: tuple[CheckResult, ...]) -> list[Document]:
    """Return a document of how each check ended. All have passed, so the rest says little."""

    def ending(output: str) -> str:
        if len(output) <= _CHECK_CHARS:
            return output
        return "[the start is left out]\n" + output[-_CHECK_CHARS:].partition("\n")[2]

    runs = (f"$ {c.command}\n{ending(c.output)}\n[exit status {c.exit_code}]" for c in checks)
    text = "\n".join(runs)
    return (
        [Document("the checks that xreview ran itself", f"{MATERIAL}/checks.txt", text)]
        if checks
        else []
    )


def masked_secrets(snapshot: Snapshot) -> list[Document]:
    """Return a document that lists every mask on a changed line, and the first of the others."""
    changed, others = snapshot.selection.masking.places(snapshot.selection.diff)
    title = f"secrets that xreview replaced by {MARKER}...; the project's files hold real values"
    lines = [
        *(f"{place}, on a changed line" for place in changed),
        *others[:_MAX_OTHER_MASKS],
        *[f"... and {len(others) - _MAX_OTHER_MASKS:,} more"] * (len(others) > _MAX_OTHER_MASKS),
    ]
    return [Document(title, MASKS_FILE, "\n".join(lines))] if lines else []


def authors_account(request: Request, attachments: Attachments) -> list[Document]:
    """Return the author's draft report and evidence as documents."""
    texts = {f"{MATERIAL}/claims.md": ("the author's draft report, unverified", request.claims)}
    for file, given in placed_in(f"{MATERIAL}/evidence", attachments.evidence).items():
        texts[f"{file}.txt"] = ("evidence from the author, unverified", given)
    return [Document(title, file, text) for file, (title, text) in texts.items() if text]


def gather(
    ctx: Context,
    request: Request,
    scope: Scope,
    task: Task | None,
    snapshot: Snapshot,
    attachments: Attachments,
) -> list[Document]:
    """Return the turn's documents, apart from a plan under review, the diffs and check output."""
    documents = masked_secrets(snapshot)  # First in line for room in the prompt.
    documents += rule_files(ctx, scope, task, snapshot)
    if not request.cold:
        plan = earlier_plan(ctx, task) if snapshot.plan is None else []
        account = authors_account(request, attachments)
        documents += redacted(ctx, [*plan, *account], snapshot.masker.learned)
    return documents


def gaps(
    request: Request, task: Task, documents: list[Document], has_checks: bool, has_evidence: bool
) -> tuple[str, ...]:
    """Return the evidence that a gate lacks. Refuses if gate.require lists any of it."""
    brief = Brief() if request.cold else request.brief
    given: dict[EvidenceKind, object] = {
        "task": brief.task,
        "goal": brief.goal,
        "requirements": brief.requirements,
        "checks": has_checks,
        "claims": request.claims and not request.cold,
        "evidence": has_evidence,
        "rules": any(document.file == RULES_FILE for document in documents),
    }
    missing = [kind for kind, value in given.items() if not value]
    if required := [_GAPS[kind] for kind in missing if kind in task.settings.require]:
        raise XreviewError(
            "evidence_missing",
            f"gate.require asks for evidence that is missing: {'; '.join(required)}.",
            "Supply it and run the gate again, without --cold. No round was used.",
        )
    return tuple(_GAPS[kind] for kind in missing)
