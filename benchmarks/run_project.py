"""A scratch project with one task, whose acceptance test is red, for trying `relay run` on."""

import json
from dataclasses import dataclass
from typing import Any

from client_sandbox import ACP_AGENTS, Sandbox

TASK = "T001"
SOURCE_FILE = "src/greet.py"
SOLUTION = 'def greet(name):\n    return f"Hello, {name}!"\n'
_FILES = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
    # Copilot's tool does not make a new file's folder.
    "src/words.py": "",
    "tests/test_greet.py": (
        "def test_greet():\n"
        "    from greet import greet\n\n"
        '    assert greet("Ada") == "Hello, Ada!"\n'
    ),
    "tests/test_old.py": "def test_old():\n    assert sorted([2, 1]) == [1, 2]\n",
}


@dataclass(frozen=True)
class RunResult:
    """How one `relay run` ended."""

    exit_code: int
    report: dict[str, Any]
    stderr: str

    @property
    def task(self) -> dict[str, Any]:
        for task in self.report.get("tasks", []):
            if task["id"] == TASK:
                return dict(task)
        return {}

    @property
    def usage(self) -> dict[str, Any]:
        return dict(self.report.get("usage", {}))


class Project:
    # In seconds, for one of relay's commands.
    timeout = 300.0

    def __init__(self, sandbox: Sandbox, *, through_acp: bool = False) -> None:
        self.through_acp = through_acp
        self.sandbox = sandbox
        self.root = sandbox.folder / "project"
        self.worktrees = sandbox.folder / "project.worktrees"
        self.root.mkdir()
        self.output_of("relay", "init", "--preset", "minimal")
        for name, content in _FILES.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(content)
        acceptance = "test:tests/test_greet.py"
        self.output_of("relay", "task", "add", "Greet by name", "--acceptance", acceptance)
        self.commit("Plan the greeting")

    def output_of(self, *command: str) -> str:
        """For setting up and looking on: a failure here is an error, and not a finding."""
        ran = self.sandbox.run(command, cwd=self.root)
        if ran.returncode:
            raise RuntimeError(f"{' '.join(command)} failed: {ran.stdout}{ran.stderr}")
        return ran.stdout

    def commit(self, subject: str) -> None:
        self.output_of("git", "add", "-A")
        self.output_of("git", "commit", "-qm", subject)

    def connect(self, client: str) -> None:
        self.output_of("relay", "connect", client)
        self.commit("Connect relay")
        if client == "codex":
            # Or Codex would not read what was connected.
            self.sandbox.trust_in_codex(self.root)

    def has_the_server(self, client: str) -> bool:
        """Whether a run can give the client relay's tools."""
        return client != "gemini" or self.through_acp or (self.root / ".gemini").exists()

    def configure_run(self, settings: dict[str, Any]) -> None:
        manifest = self.root / ".relay/manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"run": settings}))
        self.commit("Configure relay run")

    def run(self, *arguments: str) -> RunResult:
        """Run the queue, with no reviewer unless one is named."""
        review = () if "--reviewer" in arguments else ("--no-review",)
        return self.relay("run", *arguments, *review)

    def relay(self, *arguments: str) -> RunResult:
        if self.through_acp:
            arguments = tuple(ACP_AGENTS.get(argument, argument) for argument in arguments)
        command = ["relay", *arguments, "--json"]
        ran = self.sandbox.run(command, cwd=self.root, timeout=self.timeout)
        report = json.loads(ran.stdout or "{}")
        return RunResult(ran.returncode, report, ran.stderr)

    def on_main(self, path: str) -> str:
        """The file as committed; empty if there is none."""
        return self.sandbox.run(["git", "show", f"HEAD:{path}"], cwd=self.root).stdout

    def task(self) -> dict[str, Any]:
        return dict(json.loads(self.output_of("relay", "task", "show", TASK, "--json"))["task"])

    def times_started(self) -> int:
        """relay keeps the prompt of each attempt."""
        return len(list(self.root.glob(".relay/run/**/*.prompt.md")))

    def log_headings(self) -> list[str]:
        return [line for line in self.on_main("LOG.md").splitlines() if line.startswith("## ")]
