"""What a reviewer's shell command reads. A listing or a search is no read."""

import posixpath
import re
from collections.abc import Iterator

ANY_FILE = "*"

_TOKEN = re.compile(
    r"""\d*>+&?\d*|&>+|(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|\\.|[^\s'"|;&()<>\\])+"""
    r"|\|\||[|;&()\n]",
    re.DOTALL,
)
_PLAIN = re.compile(r"\w[\w ./-]*")
_QUOTING = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)""", re.DOTALL)
_BETWEEN_COMMANDS = frozenset({"||", ";", "&", "(", ")", "\n"})
_BEFORE_A_PROGRAM = re.compile(r"do|then|else|if|\{|!|time|command|env|\w+=.*")
_READERS = re.compile(r"cat|nl|sed|head|tail|g?awk|bat|batcat|less|more|pr|tac|diff")
_SCRIPTS = re.compile(r"python[\d.]*|perl|ruby|node")
_SEARCHES = re.compile(r"rg|[ef]?grep|ag|ack|wc")
_LISTS = re.compile(
    r"ls|pwd|cd|echo|printf|true|tree|sleep|find|fd|wc|stat|test|\[|for|done|fi|\}|git"
)

Command = list[str]


def _pipelines(script: str) -> Iterator[tuple[str, list[Command]]]:
    """Yield each pipeline that prints, with its folder. Quotes are still in its words."""
    pipeline: list[Command] = [[]]
    folders = [""]  # one for each open subshell
    is_redirected = False
    for token in (*_TOKEN.findall(script[:20_000].replace("\\\n", " ")), ";"):
        if token in _BETWEEN_COMMANDS:
            if pipeline[-1] and not is_redirected:
                yield folders[-1], [command for command in pipeline if command]
            if pipeline[0][:1] == ["cd"]:
                folders[-1] = _after_cd(folders[-1], pipeline[0])
            if token == "(":
                folders.append(folders[-1])
            elif token == ")" and len(folders) > 1:
                folders.pop()
            if pipeline[-1] or token != "\n":  # A line may end in a pipe.
                pipeline, is_redirected = [[]], False
        elif token == "|":
            pipeline.append([])
        elif token in (">", ">>", "1>", "&>"):
            is_redirected = True
        elif pipeline[-1]:
            pipeline[-1].append(token)
        elif not _BEFORE_A_PROGRAM.fullmatch(token):
            pipeline[-1].append(token.rpartition("/")[2])


def _after_cd(folder: str, command: Command) -> str:
    """Return the folder after this `cd`, or "" for any folder where only the shell knows."""
    target = _name(command[1].replace("$PWD", ".")) if command[1:] else "~"
    return "" if target.startswith(("~", "-", ANY_FILE)) else posixpath.join(folder, target)


def _operands(command: Command) -> list[str] | None:
    """Return the files that a command may print. None for a program that prints none."""
    program, *words = command
    if _READERS.fullmatch(program):
        return [_name(word) for word in words if not word.startswith("-")]
    hands_on = program in ("xargs", "find", "fd") and any(map(_READERS.fullmatch, words))
    return [ANY_FILE] if hands_on or _SCRIPTS.fullmatch(program) else None


def _name(word: str) -> str:
    if not word.startswith("'") and re.search(r"\$[\w{(]|`|\{.*,", word):
        return ANY_FILE  # The shell chose, and what was printed tells.
    return _QUOTING.sub(lambda found: "".join(found.groups("")), word)


def _within(folder: str, name: str) -> str:
    return name if name == ANY_FILE else posixpath.normpath(posixpath.join(folder, name))


def examine(script: str) -> tuple[bool, tuple[str, ...]]:
    """Return whether a script shows any file's content, as a search does, and what it reads."""
    if _PLAIN.fullmatch(script):  # Most are, and the supervisor must keep up with the stream.
        program, *words = script.split()
        if _READERS.fullmatch(program):
            return True, tuple([word for word in words if word[0] != "-"])
    shows = False
    files: list[str] = []
    for folder, pipeline in _pipelines(script):
        named: list[str] = []
        for command in pipeline:
            if _SEARCHES.fullmatch(command[0]):
                named = []
            named += _operands(command) or ()
        files += (_within(folder, name) for name in named if name)
        lists = _LISTS.fullmatch(pipeline[0][0]) or "--files" in pipeline[0]
        shows = shows or not lists or ANY_FILE in named
    return shows, tuple(files)
