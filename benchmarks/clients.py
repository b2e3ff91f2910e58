"""Check what `relay connect` writes against the real clients, with a scripted model and no network.

With Node 22.19 or later:

    npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli \\
        opencode-ai @modelcontextprotocol/inspector@2
    python benchmarks/clients.py --bin DIR/node_modules/.bin --bin NODE/bin [SCENARIO…]
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from client_sandbox import CLIENTS, Sandbox, add_bin_option, isolate
from model_steps import CallRelay, Fail, Run, Say, Step, Write

# What each check is about, and whether it held.
Checks = Iterator[tuple[str, bool]]

BRIEFING = "Next: "
REMINDER = "its work is not handed over"
REFUSAL = "is owned by"
HEADLESS = {
    "claude": "claude -p --permission-mode acceptEdits --allowedTools mcp__relay,Bash",
    # A person would review the hooks in /hooks. These are our own, in a scratch project.
    "codex": "codex exec --dangerously-bypass-hook-trust --sandbox workspace-write"
    " -c approval_policy=never -c allow_login_shell=false",
    "gemini": "gemini --approval-mode yolo",
    "opencode": "opencode run",
}
CLAIM = CallRelay("relay_claim", {"task": "T001", "model": "some-model", "owns": ["src/"]})
FINISH = CallRelay("relay_session_end", {"done_task": "T001", "summary": "Add a"})


class Scene:
    """A connected and trusted project with one task."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.root = sandbox.folder / "project"
        self.root.mkdir()
        self.relay("init", "--preset", "minimal")
        self.relay("task", "add", "One")
        self.relay("connect", *CLIENTS)
        self.git("add", "-A")
        self.git("commit", "-qm", "Connect")
        sandbox.trust_in_codex(self.root)
        sandbox.trust_in_gemini(sandbox.folder)

    def relay(self, *arguments: str) -> Any:
        ran = self.sandbox.run(["relay", *arguments, "--json"], self.root)
        if ran.returncode:
            raise RuntimeError(f"relay {arguments[0]} failed: {ran.stdout}{ran.stderr}")
        return json.loads(ran.stdout)

    def git(self, *arguments: str) -> str:
        return self.sandbox.run(["git", *arguments], self.root).stdout

    def play(
        self,
        client: str,
        *steps: Step,
        options: str = "",
        prompt: str = "Do the task.",
        cwd: Path | None = None,
        **environment: str,
    ) -> str:
        """Run a client through a script, and return the last thing that it sent to the model."""
        self.sandbox.model.script(client, *steps)
        command = f"{HEADLESS[client]} {options}".split()
        environment["CLAUDE_CODE_MCP_STARTUP_WAIT_MS"] = "30000"
        ran = self.sandbox.run(command, cwd or self.root, prompt, environment)
        requests = self.sandbox.model.requests(client)
        if not requests:
            raise RuntimeError(f"{client} never asked the model: {ran.stdout}{ran.stderr}")
        return requests[-1].text

    def claim(self) -> Any:
        lock = self.root / ".relay/claims/T001.lock"
        return defaultdict(str, json.loads(lock.read_text()) if lock.exists() else {})

    def has(self, path: str) -> bool:
        return (self.root / path).exists()

    def has_transcript(self) -> bool:
        return Path(self.claim()["transcript"]).is_file()

    def checkpoints(self) -> int:
        return self.git("log", "--format=%s", "--glob=refs/relay/notes").count("Checkpoint")


def _session(scene: Scene, client: str) -> Checks:
    """A claim under a name that is not the tool's, and then a second conversation."""
    seen = scene.play(client, CLAIM, Write("src/a.py", "A = 1\n"), Run("relay approve"), Say("Bye"))
    yield "is briefed once", seen.count(BRIEFING) == 1
    yield "the claim has its conversation", bool(scene.claim()["tool"].partition(f"{client}:")[2])
    yield "the claim has its transcript", scene.has_transcript()
    yield "may edit its own file", scene.has("src/a.py")
    yield "may not approve", "Only a person may run" in seen
    yield "is reminded", REMINDER in seen

    seen = scene.play(client, Write("src/b.py", "B = 1\n"), Say("Bye"))
    yield "a second conversation is refused", REFUSAL in seen and not scene.has("src/b.py")


def _assigned(scene: Scene, client: str) -> Checks:
    """As `relay run` starts an agent: in the worktree of a claim that was made for it."""
    claimed = scene.relay("claim", "--worktree", "--model", "runner", "--owns", "src/")
    worktree = Path(claimed["worktree"])
    seen = scene.play(
        client,
        Write("src/a.py", "A = 1\n"),
        *([] if client == "opencode" else [Say("Bye")]),
        FINISH,
        cwd=worktree,
        RELAY_TASK="T001",
        RELAY_SESSION=claimed["session"],
        RELAY_MODEL="runner",
    )
    if client != "opencode":
        yield "is not briefed again", BRIEFING not in seen.partition(REMINDER)[0]
        yield "is told that nobody will answer", "Nobody is here" in seen
    message = scene.git("log", "-1", "--format=%B", "relay/T001")
    yield "hands over as the runner's model", "Add a" in message and "Model: runner" in message


def claude_session(scene: Scene) -> Checks:
    yield from _session(scene, "claude")


def codex_session(scene: Scene) -> Checks:
    yield from _session(scene, "codex")


def gemini_session(scene: Scene) -> Checks:
    yield from _session(scene, "gemini")


def opencode_session(scene: Scene) -> Checks:
    scene.play("opencode", CallRelay("relay_claim"), Write("src/a.py", "A = 1\n"), FINISH)
    yield "hands over in its own name", "Model: opencode" in scene.git("log", "-1")


def claude_assigned(scene: Scene) -> Checks:
    yield from _assigned(scene, "claude")


def codex_assigned(scene: Scene) -> Checks:
    yield from _assigned(scene, "codex")


def gemini_assigned(scene: Scene) -> Checks:
    yield from _assigned(scene, "gemini")


def opencode_assigned(scene: Scene) -> Checks:
    yield from _assigned(scene, "opencode")


def claude_clear(scene: Scene) -> Checks:
    scene.relay("task", "add", "Two")
    messages = []
    for text in ("Claim it.", "/clear", "Go on."):
        messages.append(json.dumps({"type": "user", "message": {"role": "user", "content": text}}))
    seen = scene.play(
        "claude",
        CLAIM,
        Say("Claimed."),
        Write("src/a.py", "A = 1\n"),
        CallRelay("relay_claim", {"task": "T002", "owns": ["docs/"]}),
        Write("docs/b.md", "B\n"),
        options="--input-format stream-json --output-format stream-json --verbose",
        prompt="\n".join(messages) + "\n",
    )
    yield "the conversation was cleared", "Go on." in seen and "Claim it." not in seen
    yield "keeps a claim from before", scene.has("src/a.py")
    yield "owns a claim made after", "Claimed T002" in seen and scene.has("docs/b.md")


def claude_limit(scene: Scene) -> Checks:
    scene.play("claude", CLAIM, Write("src/a.py", "A = 1\n"), Fail("usage limit"))
    psutil.wait_procs(scene.sandbox.processes_left(), timeout=30)  # The hook outlives the client.
    yield "the work is saved", scene.git("show", "refs/relay/notes/T001:src/a.py") == "A = 1\n"
    yield "the claim has its transcript", scene.has_transcript()


def claude_worktree(scene: Scene) -> Checks:
    worktrees = scene.sandbox.folder / "project.worktrees"
    worktrees.mkdir()
    seen = scene.play(
        "claude",
        CallRelay("relay_claim", {"worktree": True}),
        Write(str(worktrees / "T001/src/a.py"), "A = 1\n"),
        options=f"--add-dir {worktrees}",
    )
    yield "is told how to reach the worktree", f"/add-dir {worktrees}/T001" in seen
    yield "is reminded in the main checkout", REMINDER in seen


def _nested(scene: Scene, client: str, **outer_markers: Any) -> Checks:
    steps = (Run("relay claim --owns src/"), Write("src/a.py", "A = 1\n"))
    scene.play(client, *steps, **outer_markers)
    yield "claims in its own name", scene.claim()["model"] == client
    yield "may edit its own file", scene.has("src/a.py")


def claude_inside_codex(scene: Scene) -> Checks:
    yield from _nested(scene, "claude", CODEX_THREAD_ID="outer")


def codex_inside_claude(scene: Scene) -> Checks:
    yield from _nested(scene, "codex", CLAUDECODE="1", CLAUDE_CODE_SESSION_ID="outer")


def gemini_inside_codex(scene: Scene) -> Checks:
    yield from _nested(scene, "gemini", CODEX_THREAD_ID="outer")


def codex_sandbox(scene: Scene) -> Checks:
    steps = (CallRelay("relay_claim"), Write("src/a.py", "A = 1\n"), Run("relay note Halfway"))
    seen = scene.play("codex", *steps, Say("Bye"), FINISH)
    note = scene.sandbox.model.requests("codex")[len(steps)].tool_results[-1]
    yield "a note that takes no snapshot names the tool", "relay_note" in note
    yield "the reminder names the tool", "call the tool relay_session_end" in seen
    yield "hands over", "Model: codex" in scene.git("log", "-1")


def gemini_resume(scene: Scene) -> Checks:
    writes = [Write(f"src/{name}.py", "A = 1\n") for name in "abcde"]
    scene.play("gemini", CLAIM, *writes, prompt="The first prompt.")
    yield "five edits are made", all(scene.has(write.path) for write in writes)
    yield "they cause one snapshot at most", scene.checkpoints() <= 1
    seen = scene.play("gemini", Write("src/f.py", "F = 1\n"), options="--resume latest")
    yield "the first prompt survives", "The first prompt." in seen
    yield "is briefed afresh", "Next: Continue T001" in seen
    yield "keeps its claim", scene.has("src/f.py")


def inspector(scene: Scene) -> Checks:
    if not shutil.which("mcp-inspector", path=scene.sandbox.environment["PATH"]):
        print("skip: inspector: it is not installed")
        return
    for era in ("modern", "legacy"):
        line = f"mcp-inspector --cli relay mcp --method tools/list --strict --protocol-era {era}"
        listed = scene.sandbox.run(line.split(), scene.root)
        yield f"--strict, {era}", listed.returncode == 0 and "relay_claim" in listed.stdout


SCENARIOS = (
    *(claude_session, claude_assigned, claude_clear, claude_limit, claude_worktree),
    *(codex_session, codex_assigned, codex_sandbox),
    *(gemini_session, gemini_assigned, gemini_resume),
    *(opencode_session, opencode_assigned),
    *(claude_inside_codex, codex_inside_claude, gemini_inside_codex),
    inspector,
)


def _show_tool_results(sandbox: Sandbox) -> None:
    for client in CLIENTS:
        for request in sandbox.model.requests(client)[-1:]:
            for result in request.tool_results:
                print(f"    {client} was told: {result[:400]!r}")


def main() -> int:
    by_name = {scenario.__name__: scenario for scenario in SCENARIOS}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_bin_option(parser)
    parser.add_argument("scenarios", nargs="*", help=f"by default all: {', '.join(by_name)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(by_name):
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    isolate()

    failures = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in dict.fromkeys(arguments.scenarios) or by_name:
            with Sandbox(Path(scratch, name), arguments.bin) as sandbox:
                for check, passed in by_name[name](Scene(sandbox)):
                    print(f"{'pass' if passed else 'FAIL'}: {name}: {check}")
                    if not passed:
                        failures += 1
                        _show_tool_results(sandbox)
        with Sandbox(Path(scratch, "versions"), arguments.bin) as sandbox:
            print({client: sandbox.version(client) for client in CLIENTS})
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
