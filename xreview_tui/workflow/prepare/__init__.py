"""Planning a turn: who reviews what, with which documents and prompt.

`plan.py` leads. Bad input is refused while planning, before anything is made or spent, so a dry run
is a plan that is not launched.
"""
