"""The use cases, in layers. Each imports only those below it.

supervisor/ setup/ watch/   the detached process; doctor and settings; the live board
jobs.py scratch_projects.py asking a model for what is no review; projects apart from the user's
reviews/ findings/          what a command does to a review or a finding
proofs/                     proofs, fixes and `refine`; its execution/ and rules/ lie below turns/
turns/                      beginning a turn, waiting for it, recording its result
prepare/                    planning a turn: who reviews what, with which prompt
tasks/                      the task, its base, its checks and its completion
queries/                    reading
context.py                  who is asking, and where
observer.py views.py        what a front hears meanwhile; from records to views
project_ids.py              the id by which the ledger knows a project
"""
