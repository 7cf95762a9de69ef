"""Which changed files deserve a reviewer's attention, and which are only summarised.

Attributes and settings are read at the base, and an attribute outranks the rest. The default
patterns excuse only a vendored tree that the base has, and generated code that has its like there.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import accumulate

from xreview_tui.core.coverage import FileKind
from xreview_tui.core.languages import is_program
from xreview_tui.core.parts import kind_of
from xreview_tui.core.patterns import path_matcher
from xreview_tui.core.settings import GateSettings
from xreview_tui.core.text import path_text

SUMMARISED: frozenset[FileKind] = frozenset({"lock", "generated", "vendored", "minified"})
ATTRIBUTES = ("linguist-generated", "linguist-vendored")

_LOCK = (
    r"(?i)(^|/)([^/]+\.(lock|lockfile)|(package|pnpm)-lock\.(json|yaml)|npm-shrinkwrap\.json"
    r"|go\.(work\.)?sum|packages\.lock\.json|package\.resolved|\.terraform\.lock\.hcl|pylock\.toml)$"
)
_MINIFIED = r"(?i)[.-]min\.(m?js|css)$"
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e", "testdata"})
_TEST_NAME = r"(?i:(.*[._-])?tests?(\..*)?|.*[._-]specs?(\..*)?|test[_-].*)|.*(Tests?|Spec)\.\w+"
_RUNNER_CONFIG = re.compile(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.cfg|pyproject\.toml|.*\.pth"
    r"|(site|user)customize\.py|package\.json|(vitest|vite|jest|playwright)\.(config|workspace)\..*"
    r"|(vitest|jest)\.setup\..*|\.mocharc.*|\.rspec|phpunit\.xml.*|(gnu)?makefile|justfile"
)
_RUNNERS = frozenset({"pytest", "pytest.py", "unittest", "unittest.py"})  # `python -m` finds these


def is_test(path: str) -> bool:
    """Whether the file's name or folder says that it is a test."""
    folder, _, name = path.rpartition("/")
    folders = folder.lower().split("/")
    is_among_tests = folders[0] == "t" or not _TEST_FOLDERS.isdisjoint(folders)  # Perl's is t/.
    return is_among_tests or re.fullmatch(_TEST_NAME, name) is not None


def classify(
    paths: Iterable[str],
    attributes: Mapping[tuple[str, str], bool],
    settings: GateSettings,
    at_base: Collection[bytes],
) -> dict[str, FileKind]:
    """Return each changed file's kind: source, docs, lock, generated, vendored or minified.

    It goes by name alone, since a change writes its own content. An attribute outranks a setting. A
    change also chooses its files' names, so xreview's own patterns apply to code only where the
    base, whose paths are `at_base`, already has such a tree or such files.
    """
    is_generated, is_declared_generated = _matchers(settings, "generated_files")
    is_vendored, is_declared_vendored = _matchers(settings, "vendored_files")

    @cache
    def inside(folder: str) -> list[str]:
        top = folder.encode()
        return [path_text(path[len(top) :]) for path in at_base if path.startswith(top)]

    def is_in_old_tree(path: str) -> bool:
        folders = accumulate(f"{name}/" for name in path.split("/")[:-1])
        top = next((folder for folder in folders if is_vendored(f"{folder}*")), None)
        return top is not None and bool(inside(top))

    def may_summarise(path: str, is_alike: Callable[[str], object]) -> bool:
        if not is_program(path.encode()):
            return True
        folder = path[: path.rfind("/") + 1]
        beside = (folder + name for name in inside(folder) if "/" not in name)
        return any(map(is_alike, beside))

    def is_generated_code(path: str) -> bool:
        return is_generated(path) and is_program(path.encode())

    def kind(path: str) -> FileKind:
        generated, vendored = (attributes.get((path, name)) for name in ATTRIBUTES)
        if vendored is None:
            vendored = is_vendored(path) and (is_declared_vendored(path) or is_in_old_tree(path))
        if generated is not False and re.search(_LOCK, path):
            return "lock"
        if generated is not False and _is_minified(path) and may_summarise(path, _is_minified):
            return "minified"
        if vendored:
            return "vendored"
        if generated is None and is_generated(path):
            generated = is_declared_generated(path) or may_summarise(path, is_generated_code)
        if generated:
            return "generated"
        return "source" if kind_of(path) == "code" else "docs"

    return {path: kind(path) for path in paths}


def is_runner_config(path: str) -> bool:
    """Whether the file decides how a test runner runs."""
    parts = path.lower().split("/")
    return parts[0] in _RUNNERS or _RUNNER_CONFIG.fullmatch(parts[-1]) is not None


def _is_minified(path: str) -> bool:
    return re.search(_MINIFIED, path) is not None


def _matchers(
    settings: GateSettings, name: str
) -> tuple[Callable[[str], bool], Callable[[str], bool]]:
    """Return a matcher for all of a setting's patterns, and one for those that are no default."""
    patterns, defaults = getattr(settings, name), getattr(GateSettings(), name)
    declared = tuple(pattern for pattern in patterns if pattern not in defaults)
    return path_matcher(patterns, f"gate.{name}"), path_matcher(declared, f"gate.{name}")
