"""Paths named as in .gitignore, in any letter case."""

import re
from collections.abc import Callable

from xreview_tui.core.errors import XreviewError


def path_matcher(patterns: tuple[str, ...], setting: str) -> Callable[[str | bytes], bool]:
    """Return a test of whether a path matches the patterns. `setting` names them in an error."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)
    except (ValueError, re.error) as error:
        hint = "Write it as in .gitignore."
        raise XreviewError("bad_config", f"{setting}: {error}.", hint) from error

    def matches(path: str | bytes) -> bool:
        text = path if isinstance(path, str) else path.decode(errors="replace")
        return spec.match_file(text.lower())

    return matches
