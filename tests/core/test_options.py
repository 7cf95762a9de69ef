"""One row of the table makes an option's flag, its keyword and what an agent may do with it."""

import pytest
from msgspec import defstruct

from xreview_tui.api import XreviewError
from xreview_tui.api.options import to_request
from xreview_tui.cli.dispatch import parser_for
from xreview_tui.cli.review_options import options_from
from xreview_tui.core import options
from xreview_tui.core.options import OPTIONS, Option
from xreview_tui.core.reviews import Brief, Request
from xreview_tui.integrations.restricted import allowed


@pytest.fixture
def add_row(monkeypatch):
    def add(row, field_type=None):
        monkeypatch.setattr(options, "OPTIONS", (*OPTIONS, row))
        if field_type:
            fields = [(row.name, field_type | None, None)]
            longer = defstruct("Request", fields, bases=(Request,), kw_only=True)
            monkeypatch.setattr("xreview_tui.api.options.Request", longer)

    return add


def requested(*words):
    return to_request(options_from(parser_for("gate").parse_args(words), "gate"), "gate")


def test_each_row_has_its_field():
    fields = {option.field or option.name for option in OPTIONS if option.in_request}
    assert fields <= {*Request.__struct_fields__, *Brief.__struct_fields__}


def test_a_new_row_is_a_flag_and_a_checked_keyword_of_its_commands_alone(add_row):
    add_row(Option("most_findings", "count", "stop after N", "N"), int)
    assert requested("--most-findings", "3").most_findings == 3
    for bad in (0, "3", 1.5):
        with pytest.raises(XreviewError):
            to_request({"most_findings": bad}, "start")
    with pytest.raises(XreviewError):
        requested("--most-findings", "0")
    with pytest.raises(TypeError):
        to_request({"most_findings": 3}, "recheck")


def test_a_row_without_its_field_is_not_ignored(add_row):
    add_row(Option("thorough", "switch", "look twice"))
    with pytest.raises(LookupError, match="--thorough"):
        requested("--thorough")


def test_an_agent_may_not_pass_a_new_option_even_if_another_command_allows_its_name(add_row):
    add_row(Option("force", "switch", "go ahead"))
    allowed.require_allowed("close", ["force"])
    with pytest.raises(XreviewError, match="--force is not for an agent"):
        allowed.require_allowed("start", ["force"])


def test_an_agents_new_text_is_read_only_from_the_project(add_row, tmp_path):
    add_row(Option("focus", "text", "where to look", agent_may_pass=True))
    allowed.require_safe_values("start", {"focus_file": "notes.md"}, tmp_path, str(tmp_path))
    with pytest.raises(XreviewError, match="neither in the project"):
        allowed.require_safe_values("start", {"focus_file": "/notes.md"}, tmp_path, str(tmp_path))


def test_the_list_for_agents_names_only_real_arguments_and_no_row():
    for command, own in allowed.COMMANDS.items():
        arguments = {action.dest for action in parser_for(command)._actions}
        assert set(own.split()) <= arguments - options.options_of(command).keys(), command


@pytest.mark.parametrize(
    "name", ["agent", "check", "copy_mode", "trust_checks", "unconfined", "verdict_file", "probe"]
)
def test_what_no_agent_may_pass(name):
    assert not [command for command in allowed.COMMANDS if name in allowed.allowed_options(command)]
