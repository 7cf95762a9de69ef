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
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e", "testdata"})
_TEST_NAME = r"(?i:(.*[._-])?tests?(\..*)?|.*[._-]specs?(\..*)?|test[_-].*)|.*(Tests?|Spec)\.\w+"


def is_test(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    folders = folder.lower().split("/")
    is_among_tests = folders[0] == "t" or not _TEST_FOLDERS.isdisjoint(folders)  # Perl's is t/.
    return is_among_tests or re.fullmatch(_TEST_NAME, name) is not None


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
