"""Which changed files are shown as programs, although their names would withhold them.

A change must not keep code from its reviewer by putting it in `.claude/` or calling it `.env.py`.
"""

import re

from xreview_tui.core.languages import is_program
from xreview_tui.snapshot.policy import has_secret_name

_STRING = rb"\"(?:\\.|[^\"\\])*\"|'[^']*'"
# With its strings taken out: a comment, brackets, or a name that is given a plain value.
_ONLY_DATA = (
    rb"\s*(?:(?:#|//|/?\*|<\?php|return \[).*|[\s(){}\[\],;]*"
    rb"|(?:(?:export|const|let|var|set|setenv|declare) )*(?:-\w+ )*"
    rb"[\w.$:\[\] ]*(?:=>?|:)[^(`;|&]*;?\s*)"
)


def is_shown_program(path: bytes, data: bytes, is_secret: bool) -> bool:
    """Whether a file is shown as a program.

    One with a secret's name must do more than set values.
    """
    if not is_program(path, b"" if has_secret_name(path) else data):  # `.envrc` may begin with #!.
        return False
    lines = re.sub(_STRING, b"", data).splitlines() if is_secret else []
    return not is_secret or not all(re.fullmatch(_ONLY_DATA, line[:1000]) for line in lines)
