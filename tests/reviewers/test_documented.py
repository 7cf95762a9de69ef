"""The examples in docs/reviewers.md work as printed."""

import json
import re
import tomllib

import msgspec

from tests.rig.paths import CHECKOUT
from xreview_tui.core.settings import Settings
from xreview_tui.reviewers import events
from xreview_tui.reviewers.profiles import built_in, cli_named, resolve

ROOT = CHECKOUT
PAGE = (ROOT / "docs" / "reviewers.md").read_text("utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_example_profiles_resolve():
    settings = msgspec.convert(tomllib.loads(example("toml")), Settings)

    families = [resolve(name, settings).family for name in settings.profiles]

    assert families == ["openai", "alibaba", "moonshot", "mistral"]


def test_the_example_reviewer_loads_and_parses():
    module = {}
    exec(example("python"), module)
    line = json.dumps({"type": "done", "text": "an answer"}).encode()

    assert list(module["CLI"].parser(None).line(line)[1]) == [events.Finished("an answer")]


def test_the_tested_versions_are_the_pinned_and_the_documented_ones():
    pinned = json.loads((ROOT / "tests/rig/clients/package.json").read_bytes())["dependencies"]
    tested = [cli_named(name).tested_version for name in built_in()]

    assert sorted(tested) == sorted(pinned.values())
    assert all(f"| {version} |" in PAGE for version in tested)
