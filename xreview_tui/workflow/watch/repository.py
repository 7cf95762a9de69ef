"""One board for a repository: a worktree's own, with what its other worktrees have added.

Their background reviews are added too. Each review stays its own place's, and `Board.places` says
which, so that whatever is done to it is done there.
"""

from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.findings import proved_first
from xreview_tui.core.settings import Settings
from xreview_tui.core.views import FindingView, ReviewView
from xreview_tui.core.wording import short_list
from xreview_tui.snapshot.repository import other_worktrees
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.scratch_projects import background_project, background_root
from xreview_tui.workflow.watch.board import Board, BoardReader, Place

T = TypeVar("T", ReviewView, FindingView)


def _names(board: Board) -> set[str]:
    """Returns the id of every review that the board refers to."""
    listed = (view.review_id for view in board.reviews)
    return {*listed, *board.handles, *(name for name, _ in board.drafts)}


def _without(items: list[T], names: set[str]) -> list[T]:
    return [item for item in items if item.review_id not in names] if names else items


class RepositoryReader:
    """Reads the boards of a repository again and again, on one thread."""

    def __init__(self, ctx: Context) -> None:
        self._ctx, self.own = ctx, BoardReader(ctx)
        self._others: dict[Path, tuple[Context, Context, BoardReader]] = {}
        self._unopened: list[str] = []
        self._found_at: object = None
        self._board = Board()
        self._findings_from: object = None

    def hurry(self) -> None:
        """Looks at the worktrees' files soon, where a PASS is shown. For any thread."""
        for reader in (self.own, *(reader for _, _, reader in [*self._others.values()])):
            reader.content.hurry()

    def read(self, touched: Collection[str], running: bool, resting: bool) -> Board:
        """Returns the board. The arguments are those of `BoardReader.read`."""
        own = self.own.read(touched, running, resting)
        if running or self._found_at != self.own.version:
            self._found_at = self.own.version
            self._find_others()
        boards, left_out = [], [*self._unopened]
        for ctx, tree, reader in self._others.values():
            try:
                board = reader.read(touched, running, resting)
                name = board.branch if ctx is tree else self._background_name(tree)
                boards.append((Place(ctx, tree, name, board.checkpoint, board.task_id), board))
            except (XreviewError, OSError) as error:
                if tree.root.is_dir():  # Otherwise it has just been removed.
                    left_out.append(f"{tree.root.name} cannot be read: {error}")
        if not (boards or left_out or self._board.places):
            return own
        self._board = self._merged(own, boards, left_out)
        return self._board

    def _background_name(self, tree: Context) -> str:
        return "background" if tree is self._ctx else f"{tree.branch()}, background"

    def _find_others(self) -> None:
        known, self._unopened = self._others, []
        found = {}
        for root in other_worktrees(self._ctx.root):
            try:
                found[root] = known.get(root) or self._open(root)
            except (XreviewError, OSError) as error:
                self._unopened.append(f"{root.name} cannot be read: {error}")
        for tree in (self._ctx, *(tree for _, tree, _ in [*found.values()])):
            if (root := background_root(tree)) in known and root.is_dir():
                found[root] = known[root]
            elif scratch := background_project(tree):
                found[root] = scratch, tree, BoardReader(scratch, is_own=False)
        self._others = found

    def _open(self, root: Path) -> tuple[Context, Context, BoardReader]:
        there = Context(root, root, self._ctx.home, Settings(), self._ctx.caller)
        there.ledger = self._ctx.ledger
        there.reload_settings()
        return there, there, BoardReader(there, is_own=False)

    def _merged(self, own: Board, others: list[tuple[Place, Board]], left_out: list[str]) -> Board:
        """Adds the other boards to this worktree's. The place of a review that goes is kept."""
        before, taken = self._board, _names(own)
        places = {name: place for name, place in before.places.items() if name not in taken}
        reviews, parts = [*own.reviews], [(own.inbox, own.register, set[str](), False)]
        handles, branches, drafts = {**own.handles}, {**own.branches}, {**own.drafts}
        for place, board in others:
            names = _names(board)
            # An id is all that tells reviews apart here, so a second of that id cannot be shown.
            if clashes := names & taken:
                left_out.append(f"{place.name} has its own {short_list(sorted(clashes))}.")
            taken |= names
            places |= dict.fromkeys(names - clashes, place)
            reviews += _without(board.reviews, clashes)
            parts.append((board.inbox, board.register, clashes, place.is_background))
            handles |= {name: text for name, text in board.handles.items() if name not in clashes}
            branches |= {name: text for name, text in board.branches.items() if name not in clashes}
            drafts |= {about: one for about, one in board.drafts.items() if about[0] not in clashes}
        reviews.sort(key=lambda view: view.status == "closed" and not view.on_disk)
        inbox, register = before.inbox, before.register
        if parts != self._findings_from:
            self._findings_from = parts
            waiting = [
                (f, is_aside) for found, _, out, is_aside in parts for f in _without(found, out)
            ]
            inbox = proved_first(f for f, is_aside in waiting if not is_aside)
            inbox += proved_first(f for f, is_aside in waiting if is_aside)
            register = proved_first(f for _, found, out, _ in parts for f in _without(found, out))
        return replace(
            own,
            reviews=before.reviews if reviews == before.reviews else reviews,
            inbox=inbox,
            register=register,
            handles=handles,
            branches=branches,
            drafts=drafts,
            others=[place for place, _ in others],
            places=places,
            left_out=left_out,
        )
