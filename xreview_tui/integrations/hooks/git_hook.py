"""Judging the content that git is about to push or commit."""

import glob
import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct

from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.gate import accepted_digests
from xreview_tui.core.text import one_line, path_text
from xreview_tui.integrations.hooks.hook_input import read_stdin
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks import bases, completion, lifecycle
from xreview_tui.workflow.tasks.work import Work

_HEADS = "refs/heads/"


class RefUpdate(Struct, frozen=True):
    """One line of what git tells a pre-push hook."""

    local_ref: str
    local: str
    remote_ref: str
    is_new: bool


class HookCheck(Struct, frozen=True):
    subject: str
    content_digest: str
    unmet: list[Condition]
    hint: str | None = None

    def lines(self) -> Iterator[str]:
        yield f"xreview: {one_line(self.subject)} is not ready."
        for condition in self.unmet:
            yield f"  {one_line(condition.detail, 2000)}"
            yield f"    fix: {one_line(condition.fix or '')}"
        yield from [f"  {self.hint}"] if self.hint else []


def updates_in(stdin: bytes, environment: Mapping[str, str]) -> list[RefUpdate]:
    """Parses the refs that a push updates.

    The pre-commit framework keeps git's list for itself, and names one ref in variables.
    """
    if source := environment.get("PRE_COMMIT_LOCAL_BRANCH") or environment.get("PRE_COMMIT_TO_REF"):
        local = environment.get("PRE_COMMIT_TO_REF") or source
        return [RefUpdate(source, local, environment.get("PRE_COMMIT_REMOTE_BRANCH", ""), False)]
    if environment.get("PRE_COMMIT") and not stdin.strip():  # `pre-commit run`, by hand
        return [RefUpdate("HEAD", "HEAD", "", False)]
    updates = []
    for line in filter(bytes.strip, stdin.split(b"\n")):
        fields = path_text(line).strip().rsplit(" ", 3)  # `HEAD@{1 day ago}` has spaces.
        if len(fields) != 4:
            raise XreviewError(
                "bad_hook_input",
                f"This is no line of git's pre-push input: {one_line(path_text(line), 80)}.",
                "Pass the hook's stdin on unchanged.",
            )
        local_ref, local, remote_ref, remote = fields
        if local.strip("0"):  # A deletion has no content.
            updates.append(RefUpdate(local_ref, local, remote_ref, not remote.strip("0")))
    return updates


def judge(
    ctx: Context, event: str, remote: str | None, trunk_only: bool = False
) -> list[HookCheck]:
    if not ctx.is_git:
        hint = "Run git from the project."
        raise XreviewError("not_git", f"{ctx.root} has no working tree.", hint)
    if event == "pre-push":
        return judge_push(ctx, updates_in(read_stdin(), os.environ), remote, trunk_only)
    return judge_commit(ctx, os.environ.get("GIT_INDEX_FILE"))


def judge_push(
    ctx: Context, updates: list[RefUpdate], remote: str | None, trunk_only: bool = False
) -> list[HookCheck]:
    git, judged = Git(ctx.root), {}
    for update in updates:
        if update.remote_ref.startswith("refs/notes/"):
            continue
        commit = git.require_commit(update.local)
        work = Work(ctx, commit=commit, branch=_branch(ctx, update))
        task = lifecycle.current_task(ctx, work)
        guarded = task.settings.push_branches
        if trunk_only and task.trunk:  # While the trunk is unknown, any branch may be it.
            guarded = (*guarded, glob.escape(task.trunk.name))
        if guarded:
            name = update.remote_ref.removeprefix(_HEADS)
            if name and not any(fnmatchcase(name, pattern) for pattern in guarded):
                continue
        elif update.is_new and _is_known_to(git, remote, commit) and _was_accepted(work, task):
            continue  # Only a new name, such as a tag, whatever work is open now.
        if (commit, work.branch) not in judged and not _is_the_trunks(work, task):
            name = (update.remote_ref or update.local_ref).removeprefix(_HEADS)
            subject = f"{name.removeprefix('refs/')} at {commit[:10]}"
            judged[commit, work.branch] = _judge(work, task, subject)
    return list(judged.values())


def _is_the_trunks(work: Work, task: lifecycle.FoundTask) -> bool:
    """Whether all of the work is on the trunk, as when a fork catches up with its upstream.

    A trunk that was never pushed vouches only for what it had at `init`, which no gate reviews.
    """
    if task.problem or not task.trunk or task.pinned:
        return False
    if task.trunk.is_local and not bases.predates_init(work):
        return False
    fork = work.fork_from(task.trunk.ref)
    return fork == task.base and work.equals(task.start)


def _is_known_to(git: Git, remote: str | None, commit: str) -> bool:
    return bool(remote) and not git.run("rev-list", "-n1", commit, "--not", f"--remotes={remote}")


def _was_accepted(work: Work, task: lifecycle.FoundTask) -> bool:
    """Whether the commit is on the trunk, or its very content has passed.

    That the remote has it shows neither: a push takes along every commit before the one judged.
    """
    ctx, trunk = work.ctx, task.trunk
    is_on_trunk = trunk and work.fork_from(trunk.ref) == work.commit
    # A trunk without a remote also has the commits of the task that is being done on it.
    if trunk and is_on_trunk and (not trunk.is_local or task.base == work.commit):
        return True
    tasks = (*lifecycle.open_tasks(ctx), *ctx.ledger.tasks_among(ctx.worktree_ids(), "completed"))
    return any(work.digest in accepted_digests(each) for each in tasks)


def _branch(ctx: Context, update: RefUpdate) -> str:
    is_branch = update.local_ref.startswith(_HEADS)
    return update.local_ref.removeprefix(_HEADS) if is_branch else ctx.branch()


def judge_commit(ctx: Context, index_file: str | None) -> list[HookCheck]:
    """Judges what is staged. `git commit -a` and `git commit PATH` bring their own index."""
    work = Work(ctx, lambda: content.staged(ctx, index_file and os.path.abspath(index_file)))
    if work.tip and content.committed(ctx, "HEAD").digest() == work.digest:
        return []  # Only a message, or xreview's own report.
    task = lifecycle.current_task(ctx, work)
    return [] if _is_the_trunks(work, task) else [_judge(work, task, "what is staged")]


def _judge(work: Work, task: lifecycle.FoundTask, subject: str) -> HookCheck:
    """Check the work for a git hook, record any skip, and return what is unmet."""
    ctx, readiness = work.ctx, completion.check_for_hook(work, task)
    completion.record_skip(work, task, readiness)
    unmet, hint = [condition for condition in readiness.conditions if not condition.holds], None
    if any(condition.name == "gate" for condition in unmet):
        if work.branch != ctx.branch() or (work.commit and work.commit != Work(ctx).tip):
            place = work.branch if work.branch != ctx.branch() else (work.commit or "")[:10]
            hint = f"A gate reviews what is checked out, so switch to {one_line(place)} first."
        elif content.present_digest(ctx) != work.digest:
            rest = (
                "commit the rest, or pass --committed"
                if work.commit
                else "stage the rest, or stash it"
            )
            hint = (
                "A plain gate reviews the working tree, untracked files included, and that "
                f"differs from this content: {rest}."
            )
    return HookCheck(subject, work.digest, unmet, hint)
