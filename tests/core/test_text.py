"""Names of models, parts of a change, and text that must stay harmless."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from xreview_tui.core.families import family_of_model, is_requested_model
from xreview_tui.core.markdown import inline
from xreview_tui.core.parts import plan_parts
from xreview_tui.core.redaction import redact
from xreview_tui.core.text import decode, printable
from xreview_tui.workflow.tasks.report_file import BEGIN, END, splice


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("opus[1m]", "anthropic"),
        ("us.anthropic.claude-sonnet-5-v1:0", "anthropic"),
        ("openai/Claude-Opus", "anthropic"),
        ("gpt-5.5-codex", "openai"),
        ("o3-mini", "openai"),
        ("moonshotai/kimi-k2", "moonshot"),
        ("ollama/qwen3:8b", "alibaba"),
        ("openai/my-model", None),
        ("octopus", None),
    ],
)
def test_family_follows_the_model(model, family):
    assert family_of_model(model) == family


@pytest.mark.parametrize(
    ("requested", "reported", "same"),
    [
        ("opus", "claude-opus-5-6", True),
        ("claude-opus-5", "claude-opus-5-20260101", True),
        ("opus", "claude-haiku-5", False),
        ("gpt-5", "gpt-5-mini", False),
        ("flash", "gemini-2.5-flash", True),
        ("flash", "gemini-2.5-flash-lite", False),
        ("gpt-5", "gpt-5.5", False),
        ("mock/kimi-k2", "kimi-k2", True),
    ],
)
def test_an_alias_is_the_requested_model_and_a_sibling_is_not(requested, reported, same):
    assert is_requested_model(requested, reported) == same


@given(
    st.dictionaries(
        st.from_regex(r"(docs/|adr/)?[a-d]{1,3}\.(py|md)", fullmatch=True),
        st.integers(1, 300),
        min_size=1,
    )
)
def test_a_split_covers_each_file_once_and_within_the_budget(sizes):
    parts = [p for p in plan_parts(("auto",), sizes, 200, False, False) if p.kind != "docs-vs-code"]
    assert sorted(file for part in parts for file in part.files) == sorted(sizes)
    assert all(len(part.files) == 1 or sum(map(sizes.get, part.files)) <= 200 for part in parts)


@pytest.mark.parametrize(
    "text",
    [
        "fatal: https://dev:hunter2hunter2@example.invalid/repo.git",
        "key sk-ant-api03-hunter2hunter2 was refused",
        "Authorization: Bearer hunter2hunter2",
        "GET /v1?api_key=hunter2hunter2&x=1",
        'DB_PASSWORD="hunter2hunter2"',
        '{"access_token": "hunter2hunter2"}',
        "ghp_hunter2hunter2hunter2",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAhunter2hunter2",
    ],
)
def test_credentials_are_redacted(text):
    assert "hunter2" not in redact(text)


@pytest.mark.parametrize(
    "text",
    ["token = next_token", "secret = load_secret2(path)", "see https://example.invalid/a?b=c"],
)
def test_ordinary_code_is_not(text):
    assert redact(text) == text


@given(st.text(st.characters()))
def test_printable_text_holds_no_controls(text):
    assert not set(printable(text)) & set("\x1b\x07\r\x9b\u202e\u2066\ud800")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_reads_alike_however_it_was_saved(encoding):
    assert decode("café\r\n".encode(encoding)) == "café\n"


@given(
    st.lists(
        st.sampled_from(
            [
                "```",
                "\n",
                "    ",
                "# ",
                "<!--",
                END,
                "[a](b)",
                "![",
                "cross_provider_review:",
                "1. ",
                "---",
                "===",
                "|",
                "*",
                "x",
                "&#27;",
            ]
        )
    )
)
def test_untrusted_text_makes_no_markdown_of_its_own(pieces):
    text = "x" + "".join(pieces)
    page = inline(text)
    tokens = MarkdownIt().parse(page)
    kinds = {token.type for top in tokens for token in (top, *(top.children or ()))}
    assert {kind.split("_")[0] for kind in kinds} <= {
        "paragraph",
        "inline",
        "text",
    }
    assert "cross_provider_review" not in page and END not in page


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("own", ["Mine, café.\r\n", f"{BEGIN} stray, café", f"{END} café\n"])
def test_the_report_replaces_only_its_own_part(encoding, own):
    first = splice(own.encode(encoding), "old\n")
    second = splice(first, "new\n")
    assert second.startswith(own.encode(encoding))
    assert "old" not in decode(second) and decode(second).count("new") == 1
