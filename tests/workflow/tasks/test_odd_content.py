"""Worktrees, submodules, content filters and agents' own files under the gate."""

import pytest


def diff_of(project, instant, *flags):
    project.json("gate", *flags)
    return instant.diffs[-1]


def test_another_worktree_is_not_content(project, instant):
    project.json("gate")
    project.git("worktree", "add", "-q", ".claude/worktrees/x")
    project.write(".claude/worktrees/x/more.py", "x\n")
    assert project.json("check")["ok"]


@pytest.mark.slow
def test_a_submodules_work_is_reviewed_with_no_fetch(project, instant):
    project.commit()
    project.git("clone", "-q", ".", "../library")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    assert sorted(diff_of(project, instant)) == [".gitmodules", "lib"]
    project.commit()
    project.json("complete")
    (project.base / "library").rename(project.base / "gone")
    project.write("lib/README.md", "UNPUSHED\n")
    project.git("-C", "lib", "commit", "-qam", "work")
    project.write("lib/new.py", "UNTRACKED\n")
    project.write("lib/.env", "A=1\n")
    diff = diff_of(project, instant)
    assert sorted(diff) == ["lib", "lib/README.md", "lib/new.py"]
    assert "-A tiny project.\n+UNPUSHED" in diff["lib/README.md"]
    project.write("lib/new.py", "EDITED\n")
    assert project.json("check", code=1)["conditions"][2]["basis"] == "stale"
    project.commit()
    assert sorted(diff_of(project, instant, "--committed")) == ["lib", "lib/README.md"]


def test_a_filtered_file_is_compared_like_with_like(project, instant):
    for way in ("clean", "smudge"):
        project.git("config", f"filter.store.{way}", "tr a-zA-Z A-Za-z")
    project.write(".gitattributes", "*.dat filter=store\n")
    for name in ("same.dat", "edited.dat"):
        project.write(name, "one\ntwo\n")
    project.commit()
    project.write("edited.dat", "one\nthree\n")
    diff = diff_of(project, instant)
    assert list(diff) == ["edited.dat"] and diff["edited.dat"].endswith(" one\n-two\n+three\n")


@pytest.mark.parametrize("name", [".claude/commands/ship.md", ".mcp.json"])
@pytest.mark.slow
def test_a_change_to_an_agents_files_can_be_reviewed_as_text(project, name):
    project.commit()
    project.write(name, "SHIP IT\n")
    project.write(".claude/.credentials.json", "{}")
    assert "secrets.agent_files" in project.start("g", code=2)["error"]["hint"]
    project.json("config", "set", "secrets.agent_files", ".*", person=True)
    project.start("g")
    top, _, rest = name.partition("/")
    assert (project.workspace("g") / f"{top}.as-text" / rest).read_text() == "SHIP IT\n"
    assert not (project.workspace("g") / top).exists() and "+SHIP IT" in project.codex.prompt
    assert not list(project.workspace("g").rglob("*credentials*"))
