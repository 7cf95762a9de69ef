#!/usr/bin/env python3
"""A review by Claude, for the `cross-provider-review` skill. Run it with --help.

It needs only the standard library and an installed `xreview`, so it can be copied anywhere.
"""

import os
import shutil
import sys

PROVIDER = "claude"
ADAPTER_VERSION = "0.1.0"  # xreview says so when this copy is behind its own


def main() -> int:
    usual = [os.path.dirname(sys.executable), os.path.expanduser("~/.local/bin")]
    # A relative folder would let the project under review supply the program.
    folders = filter(os.path.isabs, [*os.get_exec_path(), *usual])
    program = shutil.which("xreview", path=os.pathsep.join(folders))
    problem = "xreview is not installed, or not on PATH"
    if program:
        words = ["skill", "--adapter-version", ADAPTER_VERSION, PROVIDER, *sys.argv[1:]]
        try:
            os.execv(program, [program, *words])
        except OSError as error:
            problem = f"Cannot run {program}: {error.strerror}"
    print(f"Error: {problem}. This script only hands over to it: install it.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
