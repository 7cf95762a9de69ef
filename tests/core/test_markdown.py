import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from xreview_tui.core.markdown import quoted
from xreview_tui.workflow.tasks.report_file import BEGIN, END

READER = MarkdownIt("gfm-like")  # With HTML, and with links made of bare addresses.
PIECES = [
    *("\n", "\n\n", " ", "    ", "\t", "x", "\\", "`", "``", "```", "~~~", "*", "**", "_", "__"),
    *("# ", "===", "---", "- ", "1. ", "> ", "|", "| a | b |\n|---|---|\n", "&#10;", "&lt;"),
    *("[a](b)", "![a](b)", "[a]: b", "<img src=x>", "<!--", "<https://a.invalid>", "```yaml"),
    *("https://a.invalid", "cross_provider_review:", BEGIN, END, "\x1b[2J", "\r"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@pytest.mark.slow
def test_a_reviewer_forges_no_heading_link_image_or_block_of_ours(text):
    page = f"{quoted(text)}\n\nOurs."
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)
    kinds = {token.type for top in tokens for token in (top, *(top.children or ()))}
    assert not kinds & {"heading_open", "link_open", "image", "html_block", "html_inline"}
    assert [t.type for t in tokens if t.level == 0 and t.nesting >= 0] == [
        "blockquote_open",
        "paragraph_open",
    ]
    assert not [part for part in ("cross_provider_review", BEGIN, END, "\x1b") if part in page]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("- one\n- two\n  1. *deep*", "<ol>\n<li><em>deep</em></li>"),
        ("3. third\n4. fourth", '<ol start="3">'),
        ("| need | test |\n|---|---|\n| `a<b` | **yes** |", "<td><code>a&lt;b</code></td>"),
        ("```diff\n-a[0]\n+    b_c\n```", '<code class="language-diff">-a[0]\n+    b_c\n'),
        ("## Rules\nAll kept.", "<p><strong>Rules</strong></p>"),
        ("see __init__.py:3", "see __init__.py:3"),
        ("| a |\n|---|\n| one | extra |", "extra"),
        ("> " * 40 + "deep", "deep"),
    ],
)
def test_what_is_harmless_survives_and_no_word_is_lost(text, html):
    assert html in READER.render(quoted(text))
