"""Proofs and fixes: `prove`, `fix`, `apply`, `--prove` and `refine`.

asking.py planning.py        beginning a turn of proofs or fixes, as any other turn begins
proving.py prompts.py        that turn in the supervisor: ask, run the answer, ask again
brought.py                   the proofs that a review's findings bring, run before it ends
in_view.py                   showing each run live
after_verdict.py refine.py   the turns that a supervisor goes on to, through next_turns.py
applying.py                  the only code in xreview that changes the user's source files
execution/                   running tests and fixes in a confined copy
rules/                       what may be edited, what runs show, and what that does to a finding

The stored records are in `core/proofs.py`, since a finding contains them.
"""
