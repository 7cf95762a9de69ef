"""Taking a snapshot into a sandbox, and keeping in the ledger what must outlive it."""

import os

import msgspec

from xreview_tui.core.reviews import Change, Review, SnapshotRecord
from xreview_tui.core.text import quoted
from xreview_tui.prompts.compose import BASE_FOLDER, DIFF_FILE, Document
from xreview_tui.snapshot.diff import Version
from xreview_tui.snapshot.git import SUBMODULE
from xreview_tui.snapshot.policy import MATERIAL, workspace_name
from xreview_tui.snapshot.workspace import Workspace
from xreview_tui.workflow.context import Context
from xreview_tui.workflow.observer import Observer
from xreview_tui.workflow.prepare.attachments import PLAN_FILE
from xreview_tui.workflow.prepare.scopes import Snapshot
from xreview_tui.workflow.queries.secrets import remember_secrets

_MAX_LISTED_WITHHELD = 500
_MAX_KEPT_BYTES = 5_000_000
_MAX_BASE_FILES, _MAX_BASE_BYTES = 500, 20_000_000


class StoredChanges(msgspec.Struct, frozen=True):
    """The changed files of a snapshot, from which a later round can be told what changed since."""

    base: str | None
    changes: list[Change]
    versions: list[Version] | None  # None where they were too large to keep
    pinned: tuple[str, ...] = msgspec.field(default=(), name="held")


def workspace_of(ctx: Context, review: Review) -> Workspace:
    sandbox = ctx.sandbox_of(review)
    return Workspace(sandbox.workspace, sandbox.manifest)


def stored_changes(ctx: Context, record: SnapshotRecord) -> StoredChanges:
    return msgspec.msgpack.decode(ctx.ledger.blob(record.changes_sha256), type=StoredChanges)


def _base_files(versions: list[Version]) -> dict[str, bytes]:
    """Return the changed files' old versions by their names in the workspace, up to a limit."""
    files, left = {}, _MAX_BASE_BYTES
    for path, mode, data in sorted(versions, key=lambda version: len(version[2]))[:_MAX_BASE_FILES]:
        if mode != SUBMODULE and (left := left - len(data)) >= 0:
            files[f"{BASE_FOLDER}/{os.fsdecode(workspace_name(path))}"] = data
    return files


def freeze(
    ctx: Context, review: Review, snapshot: Snapshot, documents: list[Document], observer: Observer
) -> SnapshotRecord:
    """Fill the workspace with the snapshot and the documents, and store its diff in the ledger."""
    selection = snapshot.selection
    material = {document.file: document.text.encode() for document in documents} | snapshot.external
    material[DIFF_FILE] = "".join(selection.diff.values()).encode()
    material |= _base_files(selection.old_versions)
    listing = "".join(f"{quoted(item.path)}: {item.reason}\n" for item in selection.withheld)
    material[f"{MATERIAL}/withheld.txt"] = listing.encode()
    hardlink = review.request.copy_mode == "hardlink"
    ctx.sandbox_of(review).prepare_workspace()
    manifest = workspace_of(ctx, review).freeze(selection, material, hardlink, observer.progress)
    small = sum(len(data) for _, _, data in selection.new_versions) <= _MAX_KEPT_BYTES
    changes = StoredChanges(
        review.scope.base,
        selection.changes,
        selection.new_versions if small else None,
        review.scope.pinned,
    )
    diff = selection.diff if snapshot.plan is None else {PLAN_FILE: snapshot.plan}
    changed_and_withheld = sum(item.changed for item in selection.withheld)
    with ctx.ledger.writing():
        remember_secrets(ctx, snapshot.masker.memory, snapshot.masker.values)
        return SnapshotRecord(
            content_digest=snapshot.digest,
            files=len(selection.files),
            bytes=selection.size,
            changed=len(selection.changes),
            withheld=tuple(selection.withheld[: max(_MAX_LISTED_WITHHELD, changed_and_withheld)]),
            changes_sha256=ctx.ledger.put_blob(msgspec.msgpack.encode(changes)),
            diff_sha256=ctx.ledger.put_blob(msgspec.json.encode(diff)),
            manifest_sha256=manifest,
            masks=tuple(selection.masking.places(selection.diff)[0]),
        )
