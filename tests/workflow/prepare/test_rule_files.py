"""Which of an agent's files a project's `gate.rule_files` can send."""

import pytest

FILES = ("STYLE.md", ".claude/CLAUDE.md", ".claude/rules/a.md", ".claude/mem.md", ".gemini/a.txt")


def sent(project, patterns, trusted=False):
    for name in FILES:
        project.write(name, "A rule.\n")
    project.write(".xreview.toml", f"gate.rule_files = {patterns}\n")
    project.git("add", ".xreview.toml", *FILES)
    project.git("commit", "-qm", "rules")
    if trusted:
        project.json("trust", "--yes", person=True)
    project.json("gate", "--author", "claude", "--review-id", "g")
    rules = (project.workspace("g") / ".xreview/rules.txt").read_text()
    return tuple(name for name in FILES if f"=== {name}\n" in rules)


@pytest.mark.parametrize("patterns", [["*.md", "*.txt"], ["STYLE.md", "mem.md", ".gemini/*.txt"]])
def test_without_trust_it_adds_prose_and_nothing_withheld(project, patterns):
    assert sent(project, patterns) == FILES[:3]


def test_a_trusted_pattern_sends_the_folder_that_it_names(project):
    assert sent(project, [".gemini/*.txt"], trusted=True) == (".gemini/a.txt",)
