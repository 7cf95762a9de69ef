"""No git call of xreview's runs a hook, wherever the user has put it."""

import shlex

import pytest

from xreview_tui.snapshot.git import Git

EVENTS = ("post-checkout", "post-index-change", "reference-transaction", "pre-auto-gc")


def in_a_folder(project, command):
    for event in EVENTS:
        project.write(f"../hooks/{event}", f"#!/bin/sh\n{command}\n").chmod(0o755)
    project.git("config", "--global", "core.hooksPath", str(project.base / "hooks"))


def in_the_config(project, command):
    for name in ("log", "a.b=c d"):
        project.git("config", "--global", f"hook.{name}.command", command)
        for event in EVENTS:
            project.git("config", "--global", "--add", f"hook.{name}.event", event)


@pytest.fixture(params=[in_a_folder, in_the_config])
def hook_log(project, request):
    """The file that a hook would make. The user's own git is first seen to make it."""
    project.commit()
    log = project.base / "hook-ran"
    request.param(project, f"touch {shlex.quote(str(log))} #")
    project.git("branch", "control")
    if not log.exists() and request.param is in_the_config:
        pytest.skip("hooks in the config need git 2.54")
    log.unlink()
    return log


def test_a_gate_on_a_clean_checkout_runs_no_hook(project, hook_log):
    project.write("README.md", "Not committed.\n")
    options = ("--committed", "--base", "HEAD~", "--check", "grep -q tiny README.md")
    assert project.json("gate", "--author", "claude", *options)["verdict"] == "PASS"
    assert not hook_log.exists()


@pytest.mark.parametrize(
    "command", ["update-ref refs/heads/x HEAD", "read-tree HEAD", "checkout -q --detach", "gc -q"]
)
def test_a_command_that_writes_runs_no_hook(project, hook_log, command):
    Git(project.root).run(*command.split())
    assert not hook_log.exists()


def test_a_check_still_has_the_users_hooks(project, hook_log):
    options = ("--base", "HEAD~", "--check", "git branch mine")
    project.json("gate", "--author", "claude", *options)
    assert hook_log.exists()
