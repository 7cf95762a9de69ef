"""Which changed files deserve a reviewer's attention, and which are only summarised."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

from xreview_tui.core.parts import kind_of
from xreview_tui.core.patterns import path_matcher
from xreview_tui.core.settings import GateSettings

FileKind = Literal["source", "docs", "lock", "generated", "vendored", "minified"]

SUMMARISED: frozenset[FileKind] = frozenset({"lock", "generated", "vendored", "minified"})
ATTRIBUTES = ("linguist-generated", "linguist-vendored")

_LOCK = (
    r"(?i)(^|/)([^/]+\.(lock|lockfile)|(package|pnpm)-lock\.(json|yaml)|npm-shrinkwrap\.json"
    r"|go\.(work\.)?sum|packages\.lock\.json|package\.resolved|\.terraform\.lock\.hcl|pylock\.toml)$"
)
_MINIFIED = r"(?i)[.-]min\.(m?js|css)$"
_TEST = (
    r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_[^/]*$|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)


def is_test(path: str) -> bool:
    return re.search(_TEST, path) is not None


def classify(
    paths: Iterable[str], attributes: Mapping[tuple[str, str], bool], settings: GateSettings
) -> dict[str, FileKind]:
    """By name alone, since a change writes its own content. An attribute outranks a setting."""
    is_generated = path_matcher(settings.generated_files, "gate.generated_files")
    is_vendored = path_matcher(settings.vendored_files, "gate.vendored_files")

    def kind(path: str) -> FileKind:
        generated, vendored = (attributes.get((path, name)) for name in ATTRIBUTES)
        if generated is not False and re.search(_LOCK, path):
            return "lock"
        if generated is not False and re.search(_MINIFIED, path):
            return "minified"
        if is_vendored(path) if vendored is None else vendored:
            return "vendored"
        if is_generated(path) if generated is None else generated:
            return "generated"
        return "source" if kind_of(path) == "code" else "docs"

    return {path: kind(path) for path in paths}
