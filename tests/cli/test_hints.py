"""Whatever xreview tells its user to run or to set is there, and doing it lifts the refusal."""

import ast
import re
import shlex
import sys
from functools import cache
from pathlib import Path

import msgspec
import pytest

import xreview_tui
from tests.rig.proofs import edit, fixes, install, proves, reviewed
from tests.rig.scripts import BUG, CALC, FAILS, PASSES, about, says
from tests.rig.stand_ins import stand_in
from xreview_tui.cli.dispatch import parser_for
from xreview_tui.config.edit import leaves
from xreview_tui.core.settings import Settings

SETTINGS = [name for name, _ in leaves(msgspec.to_builtins(Settings()))]
SECTIONS = "|".join({name.partition(".")[0] for name in SETTINGS if "." in name} - {"ui"})
COMMAND = re.compile(r"(?:`|: |^)xreview ([a-z]+)([^`\n]*)")


def text_of(node):
    """A string, or an f-string with VALUE for each of its fields."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(str(p.value) if isinstance(p, ast.Constant) else "VALUE" for p in parts)


@cache
def sources():
    folder = Path(xreview_tui.__file__).parent
    return [ast.parse(path.read_bytes()) for path in folder.rglob("*.py")]


def hints():
    """Each refusal's code and hint, where both stand in the call."""
    for call in (node for tree in sources() for node in ast.walk(tree)):
        if getattr(getattr(call, "func", None), "id", "") in ("XreviewError", "Declined"):
            yield text_of(call.args[0]), text_of(call.args[2])


@pytest.mark.slow
def test_every_command_flag_and_setting_that_a_message_names_exists():
    nodes = (node for tree in sources() for node in ast.walk(tree))
    texts = {text_of(node) for node in nodes if isinstance(node, ast.JoinedStr | ast.Constant)}
    named = {found for text in texts for found in re.findall(r"`xreview ([a-z]+)([^`\n]*)`", text)}
    assert len(named) > 50
    for name, rest in named:
        flags = set(re.findall(r"(?<= )--[a-z-]+", rest))
        assert name == "help" or flags <= parser_for(name)._option_string_actions.keys(), rest
    prose = (text for text in texts if " " in text and "SELECT" not in text)
    keys = {k for text in prose for k in re.findall(rf"(?<![\w./`-])(?:{SECTIONS})\.[a-z_]+", text)}
    assert (
        len(keys) > 10 and {key for key in keys - set(SETTINGS) if not key.endswith(".py")} == set()
    )


# Each of these brings a refusal about, and returns the command line that meets it.

START, GATE = "start --author claude", "gate --author claude"


def failed(project, *toml):
    project.configure("\n".join([*toml, 'author = "claude"']))
    project.codex.plays(FAILS, says("PASS", about("F-01", "fixed")))
    project.start("r", "--mode", "gate", code=1)
    project.write("calc.py", CALC + "# Fixed.\n")


def passed(project):
    project.start("r", "--mode", "gate")


def running(project):
    latch = project.latch()
    project.codex.plays([latch.step, *PASSES])
    project.start("r", "--mode", "gate", "--detach")
    latch.reached()
    return latch


def proposed(project):
    project.configure("approve = true\n")
    project.start("r", code=1)


def provable(project, *scripts):
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    reviewed(project, proves(), *scripts)


def debated_out(project):
    project.codex.plays(FAILS, says("FAIL", about("F-01", "stands")))
    project.start("r")
    while project.run("debate", "r", "--issue", "F-01", "--position", "No.").code == 0:
        pass


def badly_fixed(project):
    provable(project)
    project.json("prove", "r", "F-01")
    project.claude.plays(fixes(edit("calc.py", f"{BUG}  # Looked at.", BUG)))
    project.run("fix", "r", "F-01")
    project.claude.plays(fixes())


def paid_by_key(project):
    stand_in(project, "copilot")
    project.configure('profiles.copilot.login = "key"')


def fixed(project):
    provable(project, says("PASS", about("F-01", "fixed")))
    for command in ("prove", "fix"):
        project.json(command, "r", "F-01")


def applied(project):
    fixed(project)
    project.json("apply", "r", "F-01")


def refined(project):
    install(project, "bwrap")
    (project.rig / "bin" / "python").symlink_to(sys.executable)
    project.codex.plays(FAILS, proves(), PASSES)
    project.claude.plays(fixes())
    project.json("refine", "--author", "claude", "--review-id", "r")


def committed(project):
    project.configure('author = "claude"')
    project.git("switch", "-qc", "work")
    project.commit()


def on_develop(project):
    project.git("branch", "-m", "develop")
    project.git("branch", "other")
    project.git("switch", "-qc", "work")


def configured(*toml):
    return lambda project: project.configure("\n".join(toml))


def nothing(project):
    pass


NEW_MODEL = 'profiles.own = {cli = "codex", command = ["codex", "--oss"], model = "house"}'
UNTRUSTED = '[[check]]\ncommand = "true"\n'
DEBATE = "debate r --issue F-01 --position No"

# The code, how it comes about, and the command that is refused. Then each command that its hint
# names is tried in a project of its own, and the refused one must work.
CASES = [
    ("author_unknown", nothing, "start"),
    ("unknown_family", configured(NEW_MODEL), f"{GATE} --reviewer own"),
    ("bad_cli_config", paid_by_key, f"{GATE} --reviewer copilot"),
    ("trunk_unknown", on_develop, GATE),
    ("checks_untrusted", lambda p: p.write(".xreview.toml", UNTRUSTED), GATE),
    ("escalated", lambda p: failed(p, "gate.max_rounds = 1"), "recheck r"),
    ("not_escalated", passed, "task grant-round"),
    ("debate_over", debated_out, DEBATE),
    ("review_id_taken", failed, f"{START} --review-id r"),
    ("nothing_to_export", configured('author = "claude"'), "export"),
    ("not_approved", proposed, "recheck r"),
    ("not_running", proposed, "cancel r"),
    ("review_running", running, "recheck r"),
    ("gate_running", running, GATE),
    ("foreign_review", lambda p: p.sandbox("r").mkdir(parents=True), "recheck r"),
    ("same_family", failed, f"{GATE} --reviewer claude"),
    ("no_fix", provable, "apply r F-01"),
    ("no_proof", provable, "apply r F-01 --proof-fix"),
    ("fix_failed", badly_fixed, "apply r F-01"),
    ("unknown_review", nothing, "show r"),
    ("unknown_escape", nothing, "escaped --withdraw 7"),
    ("no_task", nothing, "task abandon --reason Why"),
    ("no_checks", failed, "task drop-checks --reason Why"),
    ("bad_config", nothing, "config get nonesuch"),
    ("bad_arguments", committed, "start --committed"),
    ("already_applied", applied, "apply r F-01"),
    ("patch_waits", refined, "fix r"),
    ("no_patch", fixed, "apply r"),
]
# The hint gives another way to the same end, or only something to look at.
NOT_REPEATED = {
    *("not_escalated", "debate_over", "review_id_taken", "not_running", "foreign_review"),
    *("same_family", "unknown_review", "unknown_escape", "no_task", "no_checks", "bad_config"),
    *("bad_arguments", "already_applied", "no_patch", "patch_waits"),
}
CHOICES = {
    "nothing_to_export": 2,
    "patch_waits": 2,
    "escalated": 3,
    "review_running": 3,
    "foreign_review": 2,
}
FILLED_IN = {
    "NAME": "claude",
    "FAMILY": "mistral",
    "BRANCH": "develop",
    "TEXT": "Why",
    "MARK": "resolved",
    "ID": "r",
}


def commands_in(hint):
    for name, rest in COMMAND.findall(hint):
        words = [FILLED_IN.get(word, word) for word in shlex.split(rest)]
        yield [name, *words]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "prepare", "line", "choice"),
    [pytest.param(*c, n, id=f"{c[0]}-{n}") for c in CASES for n in range(CHOICES.get(c[0], 1))],
)
def test_following_a_hint_works(project, code, prepare, line, choice):
    latch = prepare(project)
    error = project.run(*line.split(), "--json", person=code != "author_unknown").json["error"]
    commands = list(commands_in(error["hint"]))
    assert (error["code"], len(commands)) == (code, CHOICES.get(code, 1))
    command = commands[choice]
    if hasattr(latch, "release"):
        latch.release()

    done = project.run(*command, person=True, stdin="y\n")

    assert done.code == 0 or (command[0], done.code) == ("check", 1), done.out + done.err
    if code not in NOT_REPEATED and command not in (
        ["list"],
        ["task", "abandon", "--reason", "Why"],
    ):
        again = project.run(*line.split(), "--json", person=True, stdin="y\n")
        assert again.code == 0, again.out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("toml", "line"),
    [
        *((f"limits.{name} = 1", START) for name in ("snapshot_files", "snapshot_bytes")),
        *(
            (f"limits.{name} = 1", START)
            for name in ("changed_bytes", "prompt_chars", "file_bytes")
        ),
        ("budget.daily_attempts = 1", START),
    ],
)
def test_raising_the_setting_that_a_refusal_names_works(project, toml, line):
    project.start("earlier")
    project.configure(toml)
    error = project.json(*line.split(), code=2)["error"]
    name = toml.partition(" ")[0]
    assert name in error["message"] + error["hint"]
    project.json("config", "set", name, "1000000", person=True)
    project.json(*line.split())


ELSEWHERE = {
    "VALUE",  # The code is another refusal's.
    "over_limit",  # above
    "inside_sandbox",  # in the real Codex
    "not_installed",  # It only says where to look.
    *("no_study", "broken_seal"),  # `study freeze` loads a model.
    "conflict",  # It takes a fix that edits a later proof's test.
    "person_required",  # Its command is for someone else.
    "install_blocked",  # The user has to edit a hook of their own.
}


@pytest.mark.slow
def test_no_hint_that_names_a_command_goes_untried():
    acts = {code for code, hint in hints() if COMMAND.search(hint) and not hint.startswith("See ")}
    assert acts - {case[0] for case in CASES} - ELSEWHERE == set()
