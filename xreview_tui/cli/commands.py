"""Every command. Its module has `configure_NAME(parser)` and `run_NAME(args)`."""

# Section, then command: its module in this package, what it does, and an example.
SECTIONS: dict[str, dict[str, tuple[str, str, str]]] = {
    "Review": {
        "start": (
            "reviewing",
            "review a change, paths or a plan",
            "start --base main --author claude",
        ),
        "gate": (
            "reviewing",
            "review the whole task; the verdict blocks",
            'gate --check "make test"',
        ),
        "recheck": ("reviewing", "take a new snapshot and review the fixes", "recheck last"),
        "debate": (
            "reviewing",
            "dispute one finding",
            'debate last --issue F-01 --position "It is checked above."',
        ),
        "ask": (
            "reviewing",
            "ask the reviewer a follow-up",
            'ask last --question "Is the retry safe?"',
        ),
        "sync": ("reviewing", "refresh the snapshot without asking anything", "sync last"),
        "approve": ("reviewing", "launch a review that an agent proposed", "approve last"),
        "suggest": ("suggesting", "say whether the present change deserves a review", "suggest"),
    },
    "Watch": {
        "list": ("watching", "list the project's reviews", "list --open"),
        "status": ("watching", "show a review's state and live signals", "status last"),
        "show": ("watching", "show a review in full", "show last"),
        "log": ("watching", "print a review's conversation", "log last"),
        "stats": ("watching", "total a review's tokens, cost and tool calls", "stats last"),
        "wait": ("watching", "wait for a review's answer", "wait last"),
        "cancel": ("watching", "stop a running review, and keep its sandbox", "cancel last"),
        "verify": ("watching", "recheck receipts", "verify"),
    },
    "Triage": {
        "findings": ("triaging", "list findings, worst first", "findings --open"),
        "mark": (
            "triaging",
            "give a finding a stance or a disposition",
            'mark last F-01 refuted --note "See test_expiry."',
        ),
        "add": (
            "triaging",
            "add a finding of your own",
            'add last --title "No timeout" --severity WARN',
        ),
    },
    "Finish": {
        "close": ("finishing", "remove sandboxes; the record stays", "close --orphans"),
        "checkpoint": ("finishing", "print how many sandboxes are left", "checkpoint"),
        "check": ("finishing", "say whether the task could complete", "check"),
        "complete": ("finishing", "complete the task and write final-report.md", "complete"),
        "task": ("deciding", "list tasks, grant a round, or abandon one", "task list"),
        "override": (
            "deciding",
            "let the present content past the gate",
            'override --reason "Hotfix, reviewed by hand."',
        ),
        "archive": ("finishing", "list or empty the kept sandboxes", "archive list"),
    },
    "Integrate": {
        "install": (
            "installing",
            "add the skill and the hooks to an agent or to git",
            "install claude",
        ),
        "uninstall": ("installing", "take them out again", "uninstall git"),
        "hook": ("hooking", "what the installed hooks call", "hook stop"),
        "export": (
            "exporting",
            "write findings as SARIF, Markdown or JSON",
            "export --format sarif",
        ),
        "skill": ("skill", "what the review skill's two scripts call", "skill codex status ID"),
        "schema": ("exporting", "print the verdict file's JSON Schema", "schema"),
    },
    "Learn": {
        "insights": ("learning", "show whether review is paying off", "insights --by direction"),
        "escaped": (
            "learning",
            "record a defect that got past a review",
            'escaped --class logic --note "Off by one."',
        ),
        "adjudicate": ("learning", "label findings blind", "adjudicate"),
        "calibrate": (
            "calibrating",
            "measure reviewers on known defects",
            "calibrate --reviewer codex",
        ),
        "study": ("studying", "freeze, follow or report a shadow-allocator study", "study status"),
    },
    "Set up": {
        "demo": ("opening", "open the control room on a throwaway project", "demo"),
        "doctor": ("setting_up", "check the reviewers and say how to fix them", "doctor"),
        "config": (
            "setting_up",
            "show each setting with its source, or set one",
            "config set author claude",
        ),
        "trust": ("deciding", "allow the project's [[check]] commands to run", "trust"),
        "completion": ("setting_up", "print a shell completion script", "completion zsh"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
