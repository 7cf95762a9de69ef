"""Finding the project that a client works in now, which need not be where its server started.

Cursor starts the user's own servers in their home. Claude Code keeps its servers when it enters a
worktree, and sends no notice of that, so the client is asked on every call.
"""

import os
import warnings
from typing import Any
from urllib.parse import unquote, urlsplit

from anyio import from_thread
from mcp.server.mcpserver import Context
from mcp.types import InputRequiredResult, ListRootsRequest, ListRootsResult

from xreview_tui.config.roots import find_root
from xreview_tui.core.errors import XreviewError
from xreview_tui.core.wording import short_list

_ROOTS = "roots"
_HINT = "Run `xreview -C FOLDER` in a shell, or `xreview install cursor --project` in the project."


def _has_roots(client: Context[Any, Any]) -> bool:
    able = client.session.client_capabilities
    return bool(able and able.roots is not None)


def request_for_roots(client: Context[Any, Any]) -> InputRequiredResult | None:
    """Return the answer that has the client repeat its call with its roots, if that is needed.

    Since the protocol of 2026, a server cannot send a request of its own.
    """
    is_answered = _ROOTS in (client.input_responses or {})
    if _has_roots(client) and not (client.session.can_send_request or is_answered):
        return InputRequiredResult(input_requests={_ROOTS: ListRootsRequest()})
    return None


def open_folders(client: Context[Any, Any]) -> list[str]:
    """Return the client's roots, if it has any."""
    if not _has_roots(client):
        return []
    answer = (client.input_responses or {}).get(_ROOTS)
    if not isinstance(answer, ListRootsResult):
        with warnings.catch_warnings(action="ignore"):  # Later protocols drop the request.
            answer = from_thread.run(client.session.list_roots)
    return [unquote(urlsplit(str(root.uri)).path) for root in answer.roots]


def project_of(client: str, directory: str, folders: list[str]) -> str:
    """Return the folder for one call, given the server's -C and the client's roots."""
    if is_named(directory):
        return directory
    if "cursor" in client.lower():
        return _only_project(folders or os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(","))
    # The first root is where it works. The others are folders that it may also read.
    if folders and os.path.isdir(folders[0]) and not _is_home(folders[0]):
        return folders[0]
    return directory


def _is_home(folder: str) -> bool:
    return os.path.realpath(folder) in (os.path.realpath(os.path.expanduser("~")), os.sep)


def is_named(directory: str) -> bool:
    """Whether -C names a project. In the user's own file, `${workspaceFolder}` does not."""
    return directory != "." and os.path.isdir(directory) and not _is_home(directory)


def _only_project(folders: list[str]) -> str:
    """Return the one project among the open folders, or refuse: a guess could pass another."""
    projects = {find_root(folder): folder for folder in folders if os.path.isdir(folder)}
    if len(projects) > 1:
        cause = f"Several projects are open in Cursor: {short_list(sorted(projects))}."
        raise XreviewError("project_unknown", cause, _HINT)
    if not projects and _is_home("."):
        raise XreviewError("project_unknown", "Cursor did not say which project is open.", _HINT)
    return next(iter(projects.values()), ".")
