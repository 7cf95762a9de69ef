"""Judging the content that git is about to push or commit."""

import os
from collections.abc import Iterator, Mapping

from msgspec import Struct

from xreview_tui.core.completion import Condition
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line, path_text
from xreview_tui.snapshot.git import Git
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries import content
from xreview_tui.workflow.tasks import completion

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
    """The pre-commit framework keeps git's list for itself, and names one ref in variables."""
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


def judge_push(ctx: Context, updates: list[RefUpdate], remote: str | None) -> list[HookCheck]:
    git, judged = Git(ctx.root), {}
    for update in updates:
        if update.remote_ref.startswith("refs/notes/"):
            continue
        commit = git.require_commit(update.local)
        if update.is_new and remote and _is_known_to(git, remote, commit):
            continue  # A new name for what is there already.
        branch = _branch(ctx, update)
        if (commit, branch) not in judged:
            name = (update.remote_ref or update.local_ref).removeprefix(_HEADS)
            subject = f"{name.removeprefix('refs/')} at {commit[:10]}"
            digest = content.committed(ctx, commit).digest()
            judged[commit, branch] = _judge(ctx, subject, digest, branch, "commit")
    return list(judged.values())


def _is_known_to(git: Git, remote: str, commit: str) -> bool:
    return not git.run("rev-list", "-n1", commit, "--not", f"--remotes={remote}")


def _branch(ctx: Context, update: RefUpdate) -> str:
    is_branch = update.local_ref.startswith(_HEADS)
    return update.local_ref.removeprefix(_HEADS) if is_branch else ctx.branch()


def judge_commit(ctx: Context, index_file: str | None) -> list[HookCheck]:
    """`git commit -a` and `git commit PATH` stage into an index of their own."""
    digest = content.staged(ctx, index_file and os.path.abspath(index_file)).digest()
    if Git(ctx.root).commit("HEAD") and content.committed(ctx, "HEAD").digest() == digest:
        return []  # Only a message, or xreview's own report.
    return [_judge(ctx, "what is staged", digest, ctx.branch(), "stage")]


def _judge(ctx: Context, subject: str, digest: str, branch: str, verb: str) -> HookCheck:
    conditions = completion.check(ctx, digest, branch).conditions
    unmet, hint = [condition for condition in conditions if not condition.holds], None
    if any(condition.name == "gate" for condition in unmet):
        if branch != ctx.branch():
            hint = f"A gate reviews the working tree, so switch to {one_line(branch)} first."
        elif content.present(ctx).digest() != digest:
            hint = (
                "A gate reviews the working tree, untracked files included, and that differs "
                f"from this content: {verb} the rest, or stash it."
            )
    return HookCheck(subject, digest, unmet, hint)
