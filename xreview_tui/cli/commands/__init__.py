"""One module for each command, named for it.

A module has `run(project, args)`, which returns the exit status, and `configure(parser)` if it
takes options. This table lets `--help` list them without importing any.
"""

from argparse import ArgumentParser
from importlib import import_module

from xreview_tui.cli.arguments import add_common

# Section, then command: what it does, and an example.
SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Review": {
        "start": ("review a change, paths or a plan", "start --base main --author claude"),
        "gate": ("review the whole task; the verdict blocks", 'gate --check "make test"'),
        "recheck": ("take a new snapshot and review the fixes", "recheck last"),
        "debate": (
            "dispute one finding",
            'debate last --issue F-01 --position "It is checked above."',
        ),
        "ask": ("ask the reviewer a follow-up", 'ask last --question "Is the retry safe?"'),
        "sync": ("refresh the snapshot without asking anything", "sync last"),
        "approve": ("launch a review that an agent proposed", "approve last"),
        "suggest": ("say whether the present change deserves a review", "suggest"),
    },
    "Watch": {
        "list": ("list the project's reviews", "list --open"),
        "status": ("show a review's state and live signals", "status last"),
        "show": ("show a review in full", "show last"),
        "log": ("print a review's conversation", "log last"),
        "stats": ("total a review's tokens, cost and tool calls", "stats last"),
        "wait": ("wait for a review's answer", "wait last"),
        "cancel": ("stop a running review, and keep its sandbox", "cancel last"),
        "verify": ("recheck receipts", "verify"),
    },
    "Triage": {
        "findings": ("list findings, worst first", "findings --open"),
        "mark": (
            "give a finding a stance or a disposition",
            'mark last F-01 refuted --note "See test_expiry."',
        ),
        "challenge": ("get another family's opinion on findings", "challenge last F-01"),
        "split": ("part findings that a panel grouped wrongly", "split last F-01"),
        "add": ("add a finding of your own", 'add last --title "No timeout" --severity WARN'),
    },
    "Prove and fix": {
        "prove": ("have the reviewer show a finding with a failing test", "prove last F-01"),
        "fix": ("have the author's CLI fix a finding, and test the fix", "fix last F-01"),
        "apply": ("write a fix and its test into the working tree", "apply last F-01"),
        "refine": ("gate, prove, fix and recheck in a copy, for one patch", "refine"),
    },
    "Finish": {
        "finish": (
            "check, review what is new, close and complete the task",
            'finish --task "Add refunds"',
        ),
        "close": ("remove sandboxes; the record stays", "close --orphans"),
        "checkpoint": ("print how many sandboxes are left", "checkpoint"),
        "check": ("say whether the task could complete", "check"),
        "complete": ("complete the task and write final-report.md", "complete"),
        "task": ("list tasks, grant a round, or abandon one", "task list"),
        "override": (
            "let the present content past the gate",
            'override --reason "Hotfix, reviewed by hand."',
        ),
        "archive": ("list or empty the kept sandboxes", "archive list"),
    },
    "Integrate": {
        "init": ("set xreview up for this project and your agents", "init"),
        "install": (
            "add the skill, the hooks and MCP to an agent, or a hook to git",
            "install claude",
        ),
        "uninstall": ("take them out again", "uninstall git"),
        "mcp": ("serve xreview's tools to an agent, on stdin and stdout", "mcp"),
        "hook": ("what the installed hooks call", "hook stop"),
        "export": ("write findings as SARIF, Markdown or JSON", "export --format sarif"),
        "skill": ("what the review skill's two scripts call", "skill codex status ID"),
        "schema": ("print the verdict file's JSON Schema", "schema"),
    },
    "Learn": {
        "insights": ("show whether review is paying off", "insights --by direction"),
        "escaped": (
            "record a defect that got past a review",
            'escaped --class logic --note "Off by one."',
        ),
        "adjudicate": ("label findings blind", "adjudicate"),
        "calibrate": ("measure reviewers on known defects", "calibrate --reviewer codex"),
        "study": ("study which reviews could have been skipped", "study status"),
    },
    "Set up": {
        "demo": ("open the control room on a throwaway project", "demo"),
        "doctor": ("check the reviewers and say how to fix them", "doctor"),
        "config": ("show each setting with its source, or set one", "config set author claude"),
        "ledger": ("back up, restore, repair or prune the ledger", "ledger backup"),
        "trust": ("allow the project's checks and looser settings", "trust"),
        "completion": ("print a shell completion script", "completion zsh"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
DAILY = ("finish", "start", "findings", "prove", "fix", "apply", "mark")


def configure_command(parser: ArgumentParser, name: str) -> None:
    module = import_module(f"{__name__}.{name}")
    if hasattr(module, "configure"):
        module.configure(parser)
    add_common(parser)
    parser.set_defaults(run=module.run)
