"""The commit messages of the work under review, masked."""

from xreview_tui.core.gate import Task
from xreview_tui.core.reviews import Request, Scope
from xreview_tui.core.text import clip
from xreview_tui.prompts.compose import Document
from xreview_tui.snapshot.git import Git
from xreview_tui.snapshot.policy import MATERIAL
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.prepare.scopes import Snapshot
from xreview_tui.workflow.queries.secrets import redacted

_MAX_COMMITS, _MAX_CHARS = 30, 12_000
_PLAIN = ("--no-show-signature", "--no-notes", "--encoding=UTF-8")


def gather(
    ctx: Context, request: Request, scope: Scope, task: Task | None, snapshot: Snapshot
) -> list[Document]:
    """Return the document with the work's commit messages, if it has any."""
    if request.cold or not (ctx.is_git and snapshot.selection.diff):
        return []
    messages = redacted(ctx, _messages(Git(ctx.root), scope, task), snapshot.masker.learned)
    text = "\n".join(clip(message.strip(), 2000) + "\n" for message in messages)
    title = "the author's commit messages, unverified, the newest first"
    return [Document(title, f"{MATERIAL}/commits.txt", clip(text, _MAX_CHARS))] if text else []


def _messages(git: Git, scope: Scope, task: Task | None) -> list[str]:
    """Return the messages of the work's latest commits, the newest first."""
    base = scope.base
    if scope.kind not in ("commit", "branch", "base", "task"):
        if task is None or task.base_unknown or scope.kind == "paths":
            return []
        base = task.base  # Uncommitted work is the latest part of the task.
    if not (tip := scope.commit or git.commit("HEAD")) or tip == base:
        return []
    options = ("-z", f"-n{_MAX_COMMITS}", "--no-merges", "--format=%h %B", *_PLAIN)
    log = git.run("log", *options, f"{base}..{tip}" if base else tip, "--")
    return log.decode(errors="replace").split("\0")[:-1]
