"""The stand-in behind a `command` profile: it prints its answer and nothing else."""

import os
import sys

sys.path.insert(0, os.path.dirname(__file__))
import fake_cli


class Plain(fake_cli.Dialect):
    def begin(self, session, model=None):
        pass

    def read(self, call, path, ok):
        pass

    def answer(self, text):
        fake_cli.raw(text)


sys.exit(fake_cli.main(Plain()))
