"""Which of a project's values need trust, and what applies without it."""

import tomllib

import pytest

from xreview_tui.config.edit import values
from xreview_tui.config.load import settings_from, tightened, validate
from xreview_tui.core.settings import Settings
from xreview_tui.core.trust import SAFE_VALUE, USER_ONLY, loosenings


def judged(own, theirs):
    """The keys that need trust, and every value that applies without it."""
    user, project = (validate(tomllib.loads(text), "a file") for text in (own, theirs))
    found = loosenings(settings_from(user, {}), project)
    return [one.key for one in found], values(settings_from(user, tightened(project, found)))


def test_every_setting_is_classified_once():
    open_to_projects = {
        key for key in values(Settings()) if {key, key.partition(".")[0]}.isdisjoint(USER_ONLY)
    }
    assert open_to_projects == {*SAFE_VALUE, "suggest"}


def test_a_new_setting_is_untrusted_until_it_is_classified():
    class Later(Settings, frozen=True):
        upload: bool = False

    assert [(one.key, one.safe) for one in loosenings(Later(), {"upload": True})] == [
        ("upload", None)
    ]
    assert loosenings(Later(), {"upload": False}) == []


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ("", "copy_mode = 'hardlink'"),
        ("", "workspace = 'inside'"),
        ("", "max_parallel = 5"),
        ("repair = false", "repair = true"),
        ("", "gate.required = false"),
        ("", "gate.max_rounds = 4"),
        ("gate.max_rounds = 1", "gate.max_rounds = 3"),
        ("gate.require = ['task']", "gate.require = []"),
        ("", "gate.rule_files = []"),
        ("gate.rule_files = ['A.md']", "gate.rule_files = ['A.md', '.mcp.json']"),
        ("gate.rule_files = ['A.md']", "gate.rule_files = ['A.md', '!*.md']"),
        ("", "gate.generated_files = ['*.py']"),
        ("gate.vendored_files = ['v/', '!v/ours']", "gate.vendored_files = ['v/']"),
        ("", "gate.push_branches = ['none']"),
        ("", "gate.allow_skip = true"),
        ("gate.require_plan = true", "gate.require_plan = false"),
        ("gate.dropped_checks = []", "gate.dropped_checks = ['tests']"),
        ("", "gate.report = 'AGENTS.md'"),
        ("", "secrets.allow = ['*']"),
        ("secrets.allow = ['*.pem', '!real.pem']", "secrets.allow = ['*.pem']"),
        ("", "secrets.agent_files = ['.claude/']"),
        ("limits.file_bytes = 100", "limits.file_bytes = 101"),
        ("", "limits.output_bytes = 1_000_000_001"),
        ("", "ui.desktop_notifications = true"),
        ("", "suggest.all = {advice = 'skip', paths = ['*']}"),
        ("", "suggest.security = {advice = 'off'}"),
        ("", "suggest.security = {paths = ['auth/']}"),
        ("", "suggest.security = {words = []}"),
        ("", "suggest.large = {lines = 301}"),
        ("", "suggest.prose = {paths = ['*']}"),
        ("suggest.prose.advice = 'off'", "suggest.prose = {advice = 'skip'}"),
    ],
)
def test_a_looser_value_gives_way_to_the_users_own(own, theirs):
    assert judged(own, theirs) == ([theirs.split()[0]], judged(own, "")[1])


@pytest.mark.parametrize(
    ("own", "theirs", "applies"),
    [
        ("author = 'claude'", "author = 'human'", ("human", "claude")),
        ("", "reviewers = ['opencode', 'claude']", ("claude",)),
        ("", "reviewers = ['opencode']", ()),
        ("gate.require = 'task'", "gate.require = 'checks'", ("checks", "task")),
        ("gate.rule_files = 'A.md'", "gate.rule_files = 'B.md'", ("A.md", "B.md")),
        ("gate.push_branches = 'a'", "gate.push_branches = 'b'", ("b", "a")),
    ],
)
def test_what_a_looser_list_tightens_still_applies(own, theirs, applies):
    (key,), found = judged(own, theirs)
    assert (key, found[key]) == (theirs.split()[0], applies)


@pytest.mark.parametrize(
    ("own", "theirs"),
    [
        ("", "author = 'claude'\ntrunk = 'develop'\ntimeout_sec = '45m'\nproof.timeout_sec = 900"),
        ("author = 'claude'", "author = ['codex', 'claude']"),
        ("", "reviewers = ['claude', 'codex']\nmax_parallel = 2\nrepair = false\napprove = true"),
        (
            "copy_mode = 'hardlink'\nworkspace = 'inside'",
            "copy_mode = 'copy'\nworkspace = 'outside'",
        ),
        ("copy_mode = 'hardlink'", "copy_mode = 'hardlink'"),
        ("gate.required = false", "[gate]\nrequired = true\nmax_rounds = 2\nrequire = 'task'"),
        ("", "[gate]\nreport = 'off'\ngenerated_files = ['*.svg', '!a.svg']\nvendored_files = []"),
        ("gate.rule_files = 'A.md'", "gate.rule_files = ['docs/style.md', 'A.md']"),
        ("gate.push_branches = 'main'", "gate.push_branches = []"),
        ("", "secrets.patterns = ['data/', '!data/README']\nlimits.file_bytes = 1000"),
        ("", "hook.require_check = true\nui = {theme = 'light', bell = false}"),
        ("", "suggest.money = {paths = ['money/']}\nsuggest.large.lines = 100"),
        ("", "suggest.prose.advice = 'off'\nsuggest.concurrency.paths = ['workers/']"),
    ],
)
def test_a_tighter_or_harmless_value_needs_no_trust(own, theirs):
    user, project = (validate(tomllib.loads(text), "a file") for text in (own, theirs))
    assert judged(own, theirs) == ([], values(settings_from(user, project)))
