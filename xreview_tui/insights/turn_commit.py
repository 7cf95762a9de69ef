"""An agent turn as one commit in a scratch repository, which borrows the project's git objects.

Its parent is the content after the turn before, so its diff is what this turn changed, committed
or not. The request and the answer are a file in it, which gives every turn something to review.
"""

import os
from collections.abc import Iterator
from hashlib import sha256

from msgspec import Struct

from xreview_tui.core.text import clip
from xreview_tui.core.wording import short_list
from xreview_tui.insights.turns import TURN_FILE, AgentTurn
from xreview_tui.snapshot import fast_import
from xreview_tui.snapshot.git import FILE, SUBMODULE, Git
from xreview_tui.snapshot.policy import COPY_OF
from xreview_tui.snapshot.repository import write_empty_repository
from xreview_tui.snapshot.selection import Selection
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.queries.secrets import redacted
from xreview_tui.workflow.queries.selections import selected

_REF = "refs/heads/turn"
_MAX_TEXT = 40_000


class _Previous(Struct, frozen=True):
    session: str | None
    branch: str
    head: str | None
    fingerprint: str


def commit_turn(ctx: Context, scratch: Context, turn: AgentTurn) -> str | None:
    """Commit the agent turn, and return the commit. None if the Stop hook sent it before."""
    git, present = Git(ctx.root), content.present(ctx)
    head = git.commit("HEAD") if ctx.is_git else None
    at_head = content.committed(ctx, head).tree() if head else {}
    selection, masker = selected(ctx, present, at_head)
    said = repr((turn.session, turn.request, turn.answer, present.digest()))
    now = _Previous(turn.session, ctx.branch(), head, sha256(said.encode()).hexdigest())
    key = "background" if turn.background else ""
    before = ctx.ledger.fact(ctx.register(), "previous_turn", key, _Previous)
    if before and before.fingerprint == now.fingerprint:
        return None
    own = _make_repository(ctx, scratch, present.algorithm)
    head_tree = git.line("rev-parse", f"{head}^{{tree}}") if head else None
    # Another branch, or history that moved between sessions, is not this turn's doing.
    goes_on = before and before.branch == now.branch
    goes_on = goes_on and before and (before.session == now.session or before.head == now.head)
    earlier = _whole_tree(own) if goes_on else None
    first_tree = head_tree  # The turn may have made commits, or begun on another branch.
    if (
        shared := head
        and turn.since
        and git.commit(turn.since)
        and git.merge_base(turn.since, head)
    ):
        first_tree = git.line("rev-parse", f"{shared}^{{tree}}")
    start = _tree(earlier or first_tree) + (b"D %b\n" % TURN_FILE.encode() if earlier else b"")
    files = _tree(head_tree) + b"".join(_changes(selection, set(at_head)))
    # The scratch repository has no history by which to know these.
    copies = (item.path for item in selection.withheld if item.reason.startswith(COPY_OF))
    without = b"".join(b"D %b\n" % fast_import.quote(name.encode()) for name in copies)
    start, files = start + without, files + without
    since = "the turn before" if earlier else "the last commit before it"
    if not earlier and not ctx.is_git:
        start, since = files, ""
    account = fast_import.file(
        TURN_FILE.encode(),
        FILE,
        _account(redacted(ctx, turn, masker.learned), selection, since).encode(),
    )
    commit = fast_import.commit(b"turn")
    fast_import.run(own, [b"reset %b\n" % _REF.encode(), commit, start, commit, files, account])
    own.run("gc", "--quiet", "--prune=now")
    ctx.ledger.save_fact(ctx.project_id, "previous_turn", key, now)
    return own.require_commit(_REF)


def _make_repository(ctx: Context, scratch: Context, algorithm: str) -> Git:
    """Create a scratch repository that borrows the project's objects; return its Git."""
    folder = scratch.root / ".git"
    write_empty_repository(folder, algorithm)
    if ctx.is_git:
        objects = Git(ctx.root).run("rev-parse", "--git-path", "objects").removesuffix(b"\n")
        (folder / "objects" / "info").mkdir(exist_ok=True)
        shared = fast_import.quote(os.path.join(os.fsencode(ctx.root), objects))
        (folder / "objects" / "info" / "alternates").write_bytes(shared + b"\n")
    # The user's own settings could keep a log of each turn's commit, and so its files, for months.
    # They could also give `gc` a hook that no option turns off.
    return Git(scratch.root, {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"})


def _whole_tree(own: Git) -> str | None:
    """Return the last agent turn's tree, unless git has since dropped objects that it needs."""
    with own.spawn("rev-list", "--objects", "--quiet", _REF, "--") as walk:
        walk.communicate()
    if walk.returncode == 0:
        return own.line("rev-parse", f"{_REF}^{{tree}}")
    own.run("update-ref", "-d", _REF)
    return None


def _tree(tree: str | None) -> bytes:
    return b"deleteall\n" + (b'M 040000 %b ""\n' % tree.encode() if tree else b"")


def _changes(selection: Selection, at_head: set[bytes]) -> Iterator[bytes]:
    """Yield the fast-import commands from HEAD to the working tree, without withheld files."""
    for path in at_head - selection.content.entries.keys():
        yield b"D %b\n" % fast_import.quote(path)
    for path, mode, data in selection.new_versions:
        if mode != SUBMODULE:
            yield fast_import.file(path, mode, data)


def _account(turn: AgentTurn, selection: Selection, since: str) -> str:
    """Return Markdown describing an agent turn's request, answer and change."""
    hidden = [f"{item.path} ({item.reason})" for item in selection.withheld if item.changed]
    change = [
        f"The rest of the diff, if there is any, is what changed since {since}."
        if since
        else "The project has no history, so what this turn changed is unknown.",
        *([f"Changed, but withheld from you: {short_list(hidden)}."] if hidden else []),
    ]
    request, answer = (
        clip(text.strip(), _MAX_TEXT) or "(not available)" for text in (turn.request, turn.answer)
    )
    sections = {"The request": request, "The answer": answer, "The change": "\n".join(change)}
    return "\n".join(f"# {title}\n\n{text}\n" for title, text in sections.items())
