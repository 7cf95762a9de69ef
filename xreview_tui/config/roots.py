"""Finding the project. Agents run this on every stop, so it imports next to nothing."""

import os

from xreview_tui.core.errors import XreviewError

SANDBOXES = ".review-sandboxes"
WORKSPACES = "review-workspaces"  # in the state folder, with a folder for each project
OWNER = ".project"  # in each of those: the project's root
PROJECT_CONFIG = ".xreview.toml"
REPORT = "final-report.md"


def has_git(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return bool(os.listdir(marker)) if os.path.isdir(marker) else os.path.lexists(marker)


def owner_of(folder: str) -> str | None:
    """The project whose workspaces lie in or around this folder."""
    state, _, below = folder.partition(f"{os.sep}{WORKSPACES}{os.sep}")
    note = os.path.join(state, WORKSPACES, below.partition(os.sep)[0], OWNER)
    if not below or not os.path.isfile(note):
        return None
    with open(note, "rb") as file:
        return os.fsdecode(file.read())


def find_root(directory: str) -> str:
    start = os.path.realpath(directory)
    start = owner_of(start) or start
    if not os.path.isdir(start):
        raise XreviewError(
            "no_such_folder", f"{directory} is not a folder.", "Check the -C option."
        )
    owner, inside, _ = (start + os.sep).partition(f"{os.sep}{SANDBOXES}{os.sep}")
    lineage = [(owner or os.sep) if inside else start]
    while (parent := os.path.dirname(lineage[-1])) != lineage[-1]:
        lineage.append(parent)
    for folder in lineage:
        if has_git(folder):
            return folder
    for folder in lineage:
        if any(os.path.lexists(os.path.join(folder, name)) for name in (PROJECT_CONFIG, SANDBOXES)):
            return folder
    return lineage[0]


def sandbox_names(root: str) -> list[str]:
    """What `ls -1 .review-sandboxes` lists. The checkpoint is its length."""
    folder = os.path.join(root, SANDBOXES)
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        if not os.path.isdir(root):
            raise XreviewError(
                "project_gone",
                f"The project is no longer at {root}, so the checkpoint is unknown.",
                "Run xreview in the folder that it has moved to.",
            ) from error
        if isinstance(error, FileNotFoundError) and not os.path.islink(folder):
            return []
        raise XreviewError(
            "checkpoint_unreadable",
            f"Cannot list {folder}: {error.strerror}, so the checkpoint is unknown.",
            "Make it a readable folder, or remove it.",
        ) from error
