"""A stand-in for a reviewer CLI. It speaks that CLI's stream format and plays a script.

Each call takes the next script that a test queued; the last one repeats. A script is a list of
steps, each a list of a name and its arguments. `STEPS` has them all, apart from:

    ["stdin", N]    take in only the first N bytes of the prompt, however this CLI gets it
    ["model", ID]   report this model, where the CLI reports one
    ["before", PY]  run this before the prompt is taken
    ["silent"]      leave out the opening event
"""

import fcntl
import json
import os
import signal
import sys

FOLDER, NAME, ARGV = sys.argv[1], sys.argv[2], sys.argv[3:]


def emit(**record):
    raw(json.dumps(record) + "\n")


def raw(text, stream=1, times=1):
    """Lone surrogates in `text` come out as the undecodable bytes that they stand for."""
    data = memoryview(text.encode("utf-8", "surrogateescape") * times)
    while data:
        data = data[os.write(stream, data) :]


def content(path, margin=""):
    """As the CLI's tool prints a file."""
    lines = ["text"]
    if os.path.isfile(path):
        with open(path, errors="replace") as file:
            lines = file.read().split("\n")
    return "\n".join(margin.format(number) + line for number, line in enumerate(lines, 1))


def flag(name):
    return ARGV[ARGV.index(name) + 1] if name in ARGV else None


class Dialect:
    resume_flag = "--resume"

    def resumed(self):
        return flag(self.resume_flag)

    def take_prompt(self, limit):
        return take_prompt(limit)


class Claude(Dialect):
    version = "2.1.358 (Claude Code)"
    model = "claude-opus-5-6"

    def begin(self, session, model=None):
        self.session = session
        asked = flag("--model") or self.model
        tools = ["Read", "Grep", "Glob"]
        emit(type="system", subtype="init", session_id=session, model=model or asked, tools=tools)

    def tool(self, call, name, path, ok, output):
        use = {"type": "tool_use", "id": call, "name": name, "input": {"file_path": path}}
        emit(type="assistant", message={"content": [use]})
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": not ok}
        emit(type="user", message={"content": [result]})

    def read(self, call, path, ok):
        self.tool(call, "Read", path, ok, content(path, "{}\t") if ok else "File does not exist.")

    def denied(self, call, path):
        self.tool(call, "Write", path, False, "Error: No such tool available: Write.")

    def answer(self, text):
        usage = {"input_tokens": 1000, "output_tokens": 80}
        emit(
            type="result",
            subtype="success",
            is_error=False,
            result=text,
            session_id=self.session,
            usage=usage,
            total_cost_usd=0.01,
        )


class Codex(Dialect):
    version = "codex-cli 0.177.3"
    resume_flag = "resume"

    def begin(self, session, model=None):
        emit(type="thread.started", thread_id=session)

    def command(self, call, command, code, output):
        item = {"id": call, "type": "command_execution", "command": f"/bin/bash -c '{command}'"}
        emit(type="item.started", item=item)
        emit(type="item.completed", item=item | {"exit_code": code, "aggregated_output": output})

    def read(self, call, path, ok):
        self.command(
            call, f"cat {path}", 0 if ok else 1, content(path) if ok else "cat: No such file"
        )

    def denied(self, call, path):
        self.command(call, f"touch {path}", 1, "touch: Read-only file system")

    def answer(self, text):
        emit(type="item.completed", item={"id": "last", "type": "agent_message", "text": text})
        emit(type="turn.completed", usage={"input_tokens": 1200, "output_tokens": 80})


class Kimi(Dialect):
    """Takes its prompt from the agent file or a hook, and keeps the record that proves it."""

    version = "2.1.0"
    resume_flag = "--session"
    session = None

    def take_prompt(self, limit):
        if self.resumed():
            import subprocess
            import tomllib

            with open(f"{os.environ['KIMI_CODE_HOME']}/config.toml", "rb") as file:
                (hook,) = tomllib.load(file)["hooks"]
            text = json.loads(subprocess.check_output(hook["command"], shell=True))["message"]
        else:
            with open(flag("--agent-file"), encoding="utf-8", newline="") as file:
                text = file.read().split("---\n", 2)[2].replace("${role_additional}", "")
        self.prompt = text.encode()[:limit].decode(errors="replace")
        return self.prompt

    def note(self, **record):
        folder = f"{os.environ['KIMI_CODE_HOME']}/sessions/wd/{self.session}/agents/main"
        os.makedirs(folder, exist_ok=True)
        with open(f"{folder}/wire.jsonl", "a") as file:
            file.write(json.dumps(record) + "\n")

    def begin(self, session, model=None):
        self.session = session
        emit(role="meta", type="system.version", version=self.version)
        if not self.resumed():
            tools = ["Read", "Grep", "Glob"]
            self.note(type="profile.bind", systemPrompt=self.prompt.strip(), activeToolNames=tools)
        if self.resumed():
            said = {"role": "user", "content": [{"type": "text", "text": self.prompt}]}
            origin = {"origin": {"kind": "hook_result"}}
            self.note(type="context.append_message", message=said | origin)
        self.note(type="turn.prompt", input=[{"type": "text", "text": flag("-p")}])
        self.note(type="llm.request", model=model or flag("--model") or "kimi-k2.5")

    def tool(self, call, name, path, output):
        function = {"name": name, "arguments": json.dumps({"path": path})}
        emit(role="assistant", tool_calls=[{"type": "function", "id": call, "function": function}])
        emit(role="tool", tool_call_id=call, content=output)

    def read(self, call, path, ok):
        self.tool(call, "Read", path, content(path, "{}\t") if ok else f'"{path}" does not exist.')

    def denied(self, call, path):
        self.tool(call, "Write", path, 'Tool "Write" not found')

    def answer(self, text):
        usage = {"inputOther": 1200, "output": 80}
        end = {"type": "step.end", "usage": usage, "providerFinishReason": "completed"}
        self.note(type="context.append_loop_event", event=end)
        emit(role="assistant", content=text)
        emit(role="meta", type="session.resume_hint", session_id=self.session)


class Gemini(Dialect):
    version = "0.72.0"
    model = "gemini-3.1-pro-preview"

    def begin(self, session, model=None):
        self.model = model or flag("--model") or self.model
        emit(type="init", session_id=session, model=self.model)

    def tool(self, call, name, path, error):
        emit(type="tool_use", tool_name=name, tool_id=call, parameters={"file_path": path})
        end = {"status": "error", "error": {"type": error}} if error else {"status": "success"}
        emit(type="tool_result", tool_id=call, **end)

    def read(self, call, path, ok):
        self.tool(call, "read_file", path, None if ok else "file_not_found")

    def denied(self, call, path):
        self.tool(call, "write_file", path, "tool_not_registered")

    def answer(self, text):
        emit(type="message", role="assistant", content=text, delta=True)
        stats = {"input_tokens": 1200, "output_tokens": 80, "models": {self.model: {}}}
        emit(type="result", status="success", stats=stats)


class OpenCode(Dialect):
    version = "1.19.5"
    resume_flag = "--session"
    session = None

    def emit(self, kind, **part):
        emit(type=kind, sessionID=self.session, part=part)

    def begin(self, session, model=None):
        self.session = session
        self.emit("step_start")

    def tool(self, call, name, path, error):
        state = {"status": "error", "error": error} if error else {"status": "completed"}
        state["output"] = "" if error else content(path, "{}: ")
        self.emit("tool_use", tool=name, callID=call, state=state | {"input": {"filePath": path}})

    def read(self, call, path, ok):
        self.tool(call, "read", path, None if ok else "File not found")

    def denied(self, call, path):
        self.tool(call, "write", path, "Model tried to call unavailable tool 'invalid'.")

    def answer(self, text):
        self.emit("step_start")
        self.emit("text", text=text)
        self.emit("step_finish", reason="stop", tokens={"input": 1200, "output": 80}, cost=0)


class Copilot(Dialect):
    version = "GitHub Copilot CLI 1.0.102."
    session = model = None

    def begin(self, session, model=None):
        self.session, self.model = session, model or flag("--model")
        emit(type="assistant.turn_start", data={})

    def tool(self, call, name, path, error):
        called = {"toolCallId": call, "toolName": name, "arguments": {"path": path}}
        emit(type="tool.execution_start", data=called)
        ended = {"toolCallId": call, "success": not error, "error": {"message": error}}
        ended["result"] = {"content": "" if error else content(path)}
        emit(type="tool.execution_complete", data=ended)

    def read(self, call, path, ok):
        self.tool(call, "view", path, None if ok else "Path does not exist")

    def denied(self, call, path):
        self.tool(call, "create", path, "Tool 'create' does not exist.")

    def answer(self, text):
        emit(type="assistant.message", data={"model": self.model, "content": text})
        emit(type="result", sessionId=self.session, exitCode=0)


def take_script():
    with open(f"{FOLDER}/{NAME}.queue", "r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        scripts = json.load(file)
        file.seek(0)
        file.truncate()
        json.dump(scripts[1:] or scripts, file)
    return scripts[0]


def take_prompt(limit):
    data = b""
    while limit is None or len(data) < limit:
        if not (chunk := os.read(0, 65536 if limit is None else min(65536, limit - len(data)))):
            break
        data += chunk
    return data.decode(errors="replace")


def hold(name):
    """Blocks until the test releases `name`, and tells the test that it has got here."""
    with open(f"{FOLDER}/{name}.reached", "w") as reached:
        reached.write(str(os.getpid()))
    with open(f"{FOLDER}/{name}.latch") as latch:
        fcntl.flock(latch, fcntl.LOCK_SH)


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


def local_command(dialect):
    """The output and exit status of a command that calls no model, or None for a review."""
    logged_in = not os.path.exists(f"{FOLDER}/{NAME}.logged-out")
    if "--version" in ARGV:
        return dialect.version, 0
    if ARGV[1:2] == ["status"]:
        return json.dumps({"loggedIn": logged_in}), int(not logged_in)
    flags = "--restricted --safe-mode --strict-mcp-config --tools --agent-file --policy"
    flags += " --available-tools --disallow-temp-dir --no-custom-instructions"
    return {
        "--help": (f"{flags} --admin-policy --skip-trust", 0),
        "help": ('`model`: AI model\n  - "claude-sonnet-5"\n  - "gpt-5.4"\n  - "gpt-5-mini"', 0),
        "sandbox": ("readable", 0),
        "debug": ('{"tools": {"read": true}}', 0),
        "models": ("", 0 if logged_in else "Provider not found"),
    }.get(next((word for word in ARGV if word != "--oss"), ""))


def main(dialect):
    if local := local_command(dialect):
        print(local[0])
        return local[1]
    script = take_script()
    options = {step[0]: step[1] for step in script if step[0] in ("stdin", "model", "before")}
    exec(options.get("before", ""), globals())
    prompt = dialect.take_prompt(options.get("stdin"))
    call = {"argv": ARGV, "prompt": prompt, "env": dict(os.environ), "cwd": os.getcwd()}
    call |= {"pid": os.getpid(), "resumed": dialect.resumed()}
    with open(f"{FOLDER}/{NAME}.calls", "a") as calls:
        fcntl.flock(calls, fcntl.LOCK_EX)
        calls.write(json.dumps(call) + "\n")
    if ["silent"] not in script:
        dialect.begin(dialect.resumed() or f"session-{os.getpid()}", options.get("model"))
    for number, (name, *arguments) in enumerate(script):
        if name not in ("stdin", "model", "before", "silent"):
            STEPS[name](dialect, f"call-{number}", *arguments)
    return 0


STEPS = {
    "read": lambda cli, call, path: cli.read(call, path, True),
    "read_fails": lambda cli, call, path: cli.read(call, path, False),
    "denied": lambda cli, call, path: cli.denied(call, path),
    "answer": lambda cli, _, answer: cli.answer(
        answer if isinstance(answer, str) else json.dumps(answer)
    ),
    "stdout": lambda cli, _, text, times=1: raw(text, 1, times),
    "stderr": lambda cli, _, text, times=1: raw(text, 2, times),
    "write": lambda cli, _, path, text: write(path, text),
    "hold": lambda cli, _, name: hold(name),
    "ignore_term": lambda cli, _: signal.signal(signal.SIGTERM, signal.SIG_IGN),
    "python": lambda cli, _, code: exec(code, globals()),
    "exit": lambda cli, _, code: sys.exit(code),
    "signal": lambda cli, _, number: os.kill(os.getpid(), number),
}
DIALECTS = {dialect.__name__.lower(): dialect for dialect in Dialect.__subclasses__()}

if __name__ == "__main__":
    sys.exit(main(DIALECTS[NAME]()))
