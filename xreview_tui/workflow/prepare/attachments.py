"""Files that are named beside the project's own: a plan, evidence, and the skill's outside paths.

They are read again at each turn, so an edit counts. They are often temporary files, though, so the
ledger keeps the plan and the evidence, and a review goes on with those once the file is deleted.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from xreview_tui.core.errors import XreviewError, over_limit_error
from xreview_tui.core.reviews import Request, Review, Scope
from xreview_tui.core.text import decode, path_text
from xreview_tui.snapshot.bulk import blob_id, is_private_key
from xreview_tui.snapshot.content import Content, FileEntry
from xreview_tui.snapshot.encrypted import encrypted_paths
from xreview_tui.snapshot.git import FILE
from xreview_tui.snapshot.masks import Masker
from xreview_tui.snapshot.policy import BUILD_FOLDERS, MATERIAL
from xreview_tui.snapshot.secret_files import SecretFiles
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.queries.secrets import redacted

T = TypeVar("T")

PLAN_FILE = f"{MATERIAL}/plan.md"
_MAX_ATTACHED = 2000


class Attachments(msgspec.Struct):
    """The texts of a review's plan and evidence."""

    plan: str | None = None
    evidence: dict[str, dict[str, str]] = {}  # each path that was named, and its files' texts


def read_attachments(
    ctx: Context, request: Request, scope: Scope, review: Review | None, masker: Masker
) -> tuple[Attachments, list[str]]:
    """Read the plan and the evidence. Return their texts, and a notice for each file that is gone.

    The plan is not yet masked. `review` is None for one that is only starting.
    """
    kept, found, notices = _kept(ctx, review), Attachments(), []
    if scope.plan and kept.plan is not None and not os.path.lexists(scope.plan):
        found.plan = kept.plan
        notices.append(f"{scope.plan} is gone, so the plan is reviewed as it was last given.")
    elif scope.plan:
        if os.path.isdir(scope.plan):
            raise XreviewError(
                "bad_arguments", f"{scope.plan} is a folder.", "Give --plan one file."
            )
        (found.plan,) = (decode(data) for _, data in _read(ctx, scope.plan, masker).values())
    for name in () if request.cold else request.evidence:
        if review is None or os.path.lexists(name):
            files = _read(ctx, name, masker).items()
            texts = {inner: decode(masker.masked(*file)) for inner, file in files}
            found.evidence[name] = redacted(ctx, texts, masker.learned)
        elif name in kept.evidence:
            found.evidence[name] = kept.evidence[name]
            notices.append(f"{name} is gone, so the evidence is sent as it was last given.")
    gone = [name for name in (*request.evidence, *scope.external) if not os.path.lexists(name)]
    notices += [f"{name} is gone, and left out." for name in gone if name not in found.evidence]
    return found, notices


def keep_attachments(ctx: Context, review: Review, attachments: Attachments) -> None:
    """Store the plan and the evidence in the ledger, for when their files are gone."""
    if attachments != Attachments():
        blob = ctx.ledger.put_blob(msgspec.json.encode(attachments))
        ctx.ledger.save_fact(review.project_id, "attachments", str(review.uid), blob)


def _kept(ctx: Context, review: Review | None) -> Attachments:
    if review is None:
        return Attachments()
    if blob := ctx.ledger.fact(review.project_id, "attachments", str(review.uid), str):
        return msgspec.json.decode(ctx.ledger.blob(blob), type=Attachments)
    return Attachments()


def read_external(ctx: Context, scope: Scope, masker: Masker) -> dict[str, bytes]:
    """Return the masked files from outside the project, by their names in the workspace."""
    given = {name: _read(ctx, name, masker) for name in scope.external if os.path.lexists(name)}
    return {name: masker.masked(*file) for name, file in placed_in("external", given).items()}


def known_as(ctx: Context, file: Path) -> bytes:
    """Return the path by which the rules for secrets judge a file, in the project or outside it."""
    real = file.resolve()
    return os.fsencode(real.relative_to(ctx.root if real.is_relative_to(ctx.root) else real.anchor))


def placed_in(folder: str, given: Mapping[str, Mapping[str, T]]) -> dict[str, T]:
    """Return each file under its name in the workspace. Two of one name get numbered folders."""
    names = [Path(name).name for name in given]
    return {
        f"{folder}/{number}/{inner}" if names.count(name) > 1 else f"{folder}/{inner}": data
        for number, (name, files) in enumerate(zip(names, given.values(), strict=True), 1)
        for inner, data in files.items()
    }


def _is_inside(ctx: Context, file: Path) -> bool:
    return file.resolve().is_relative_to(ctx.root)


def _algorithm(masker: Masker) -> str:
    """Return the hash algorithm of the blob ids by which withheld files are remembered."""
    return "sha256" if len(next(iter(masker.memory.contents), "")) == 64 else "sha1"


def _read(ctx: Context, name: str, masker: Masker) -> dict[str, tuple[bytes, bytes]]:
    """Read a named file or folder, by paths that start at its own name. Refuses a secret file.

    Each file comes with its `known_as`, and is not yet masked.
    """
    policy, top = masker.policy, Path(name)
    files = [top]
    if top.is_dir():
        found = (Path(folder, file) for folder, _, names in os.walk(top) for file in sorted(names))
        files = [file for file in found if not file.is_symlink()]
    inside = {known_as(ctx, file): FileEntry(FILE, "") for file in files if _is_inside(ctx, file)}
    content = Content(ctx.root, inside)
    encrypted = {path for path in encrypted_paths(content) if not policy.allows(path)}
    copies = SecretFiles(content, policy, masker.memory)
    attached = {}
    for file in files:
        inner = os.fsencode(file.relative_to(top.parent))
        if file != top and (policy.withholds(inner) or BUILD_FOLDERS & set(inner.split(b"/"))):
            continue
        if not file.is_file():
            raise XreviewError("no_such_path", f"{file} is not a readable file.", "Check the path.")
        if (size := file.stat().st_size) > policy.file_limit:
            raise over_limit_error(
                f"The size of {file}", size, "limits.file_bytes", policy.file_limit
            )
        data, path = file.read_bytes(), known_as(ctx, file)
        is_kept_back = path in encrypted or copies.origin_of(
            path, blob_id(data, _algorithm(masker))
        )
        if is_kept_back and file != top:
            continue
        if is_kept_back or policy.is_secret(path, is_private_key(data)):
            raise XreviewError(
                "secret_file", f"{file} is a secret file.", "Leave it out, or see secrets.allow."
            )
        attached[path_text(inner)] = path, data
        if len(attached) > _MAX_ATTACHED:
            raise XreviewError(
                "over_limit", f"{name} has over {_MAX_ATTACHED:,} files.", "Name fewer."
            )
    return attached
