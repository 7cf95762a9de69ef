"""The entries that an agent may use unasked: Codex's launcher, `--from-agent` and the MCP server.

An agent's permission rule sees only how a command begins, so what follows is judged here, after
parsing. `admission.py` is the way in. `allowed.py` judges the command and its options, and
`check_shell.py` confines the project's checks, since even a trusted one runs the agent's code.
"""
