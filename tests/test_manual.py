"""The manual, checked against the code."""

import json
import re
import shlex

import pytest

from tests.reference import DOCS, GENERATED
from xreview_tui.cli.commands import COMMANDS, DAILY
from xreview_tui.cli.dispatch import parser_for
from xreview_tui.config.edit import values
from xreview_tui.core.settings import Check, Profile, Settings, SuggestRule

ROOT = DOCS.parent
PAGES = [*ROOT.glob("[RC]*.md"), *sorted(DOCS.rglob("*.md")), ROOT / "adapters/SKILL.md"]
PAGES.append(ROOT / "benchmarks/README.md")


@pytest.mark.parametrize("name", GENERATED)
def test_the_generated_reference_is_current(name):
    assert (DOCS / name).read_text() == GENERATED[name](), "run `make reference`"


def test_the_config_reference_has_each_setting_with_its_default_and_no_other():
    page = (DOCS / "config.md").read_text()
    documented = dict(re.findall(r"(?m)^\| `([\w.]+)` \| (?:`(.*?)`|none) \|", page))
    defaults = values(Settings()).items()
    expected = {
        key: "" if value in (None, (), {}) else json.dumps(value) for key, value in defaults
    }
    assert documented == expected
    for table in (Check, Profile, SuggestRule):
        assert [name for name in table.__struct_fields__ if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_exist(page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in _anchors(target)), link
    for name, rest in re.findall(r"(?m)(?:^ *|`)xreview ([a-z]+)([^`\n#|;&]*)", _code(text)):
        if name == "help":
            continue
        assert name in COMMANDS
        flags = set(re.findall(r"(?<= )--[a-z-]+", re.sub(r'".*?"', "", rest)))
        assert flags <= parser_for(name)._option_string_actions.keys(), (name, rest)


def _anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_troubleshooting_quotes_messages_that_xreview_prints():
    sources = "".join(path.read_text() for path in (ROOT / "xreview_tui").rglob("*.py"))
    messages = re.findall(r"(?m)^### (.*)", (DOCS / "guides/troubleshooting.md").read_text())
    assert messages and [text for text in messages if text not in sources] == []


@pytest.mark.parametrize(("page", "most"), [("concepts.md", 35), ("getting-started.md", 8)])
def test_few_terms_are_defined_and_each_once(page, most):
    terms = re.findall(r"\*\*(.+?)\*\*", (DOCS / page).read_text().lower())
    assert 0 < len(terms) == len(set(terms)) <= most


def test_the_manual_can_be_read_in_an_evening():
    pages = [ROOT / "README.md", *DOCS.rglob("*.md")]
    assert sum(len(page.read_text().split()) for page in pages) <= 20_000


def test_help_leads_with_the_daily_commands_and_names_the_rest(project):
    short, whole = project.run("--help").out, project.run("help", "all").out
    assert [name for name, (about, _) in COMMANDS.items() if about in short] == sorted(
        DAILY, key=[*COMMANDS].index
    )
    assert all(name in short and about in whole for name, (about, _) in COMMANDS.items())


def _code(text):
    return "\n".join(re.findall(r"(?s)```.*?```|`[^`\n]+`", text))


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in DOCS.rglob("*.md") if str(page.relative_to(ROOT)) not in readme] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_example_parses_and_takes_the_common_flags(name):
    command, *words = shlex.split(COMMANDS[name][1])
    parser = parser_for(name)
    assert command == name and callable(parser.parse_args(words).run)
    assert {"--json", "-C"} <= parser._option_string_actions.keys()
    assert "Example:" in parser.format_help()
