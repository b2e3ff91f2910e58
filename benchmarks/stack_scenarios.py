"""What run_clients.py plays of an agent's everyday commands, and of a suite of six minutes."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from client_sandbox import ACP_AGENTS, CLIENTS
from model_steps import Run, Say, Write
from run_project import SOLUTION, SOURCE_FILE, TASK, Project
from run_scenarios import (
    Check,
    Scenario,
    contains,
    ends_as,
    equal,
    hand_over,
    has_landed_once,
    result_of,
)

SUITE_SECONDS = 6 * 60
_PYPROJECT = """\
[project]
name = "greeter"
version = "1"
requires-python = ">=3.10"
dependencies = ["inflection"]

[dependency-groups]
dev = ["pytest"]

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[tool.hatch.build.targets.wheel]
only-include = ["src"]
sources = ["src"]
"""
_PACKAGE = {"name": "greeter", "type": "module", "scripts": {"test": "vitest run"}}
_VITEST = 'import { expect, test } from "vitest";\n'


def download_packages(folder: Path) -> None:
    """Fill uv's cache and a node_modules, while there is still a network."""
    if (folder / "node/node_modules").exists():
        return
    for name, text in {
        "uv/pyproject.toml": _PYPROJECT,
        "uv/src/__init__.py": "",
        "node/package.json": json.dumps(_PACKAGE),
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    uv = [sys.executable, "-m", "uv", "sync", "--python", sys.executable]
    subprocess.run([*uv, "--cache-dir", folder / "uv-cache"], cwd=folder / "uv", check=True)
    subprocess.run(["npm", "install", "--save-dev", "vitest"], cwd=folder / "node", check=True)


def runs_a_test_under_uv(packages: Path, client: str, project: Project) -> Iterator[Check]:
    """The environment is not active, and only it has the project and its dependency."""
    shutil.copytree(packages / "uv-cache", project.sandbox.home / ".cache/uv", symlinks=True)
    project.sandbox.environment["UV_OFFLINE"] = "1"
    for name in ("pyproject.toml", "uv.lock"):
        shutil.copy(packages / "uv" / name, project.root)
    (project.root / "src/words.py").write_text("from inflection import titleize\n")
    (project.root / "tests/test_old.py").write_text(
        'from words import titleize\n\n\ndef test_old():\n    assert titleize("ada") == "Ada"\n'
    )
    project.output_of("uv", "sync", "--python", sys.executable)
    project.commit("Use uv")
    tests = [
        Run("uv run pytest tests/test_greet.py::test_greet -q"),
        Run("uv run --frozen pytest -q tests/test_old.py"),
        Run(".venv/bin/pytest -q -k old"),
        Run("pytest -q tests/test_old.py"),
    ]
    steps = [Write(SOURCE_FILE, SOLUTION), *tests, hand_over(client, project), Say("Done.")]
    project.sandbox.model.script(client, *steps)
    result = project.run("--agent", client)

    for test in tests:
        yield contains(f"`{test.command}` runs", result_of(project, client, test), "1 passed")
    yield ends_as(result, "landed", 0)
    where = project.output_of(".venv/bin/python", "-c", "import greet; print(greet.__file__)")
    yield equal("the user's environment is theirs", where.strip(), f"{project.root}/{SOURCE_FILE}")


def runs_a_test_under_vitest(packages: Path, client: str, project: Project) -> Iterator[Check]:
    project.output_of("git", "rm", "-rq", "src", "tests", "pyproject.toml")
    shutil.copytree(packages / "node", project.root, symlinks=True, dirs_exist_ok=True)
    (project.root / "old.test.js").write_text(
        _VITEST + 'test("sorts", () => expect([2, 1].sort()).toEqual([1, 2]));\n'
    )
    with (project.root / ".gitignore").open("a") as ignored:
        ignored.write("node_modules/\n")
    project.output_of("relay", "task", "edit", TASK, "--acceptance", "test:greet.test.js")
    project.commit("Use Vitest")
    source = Write("greet.js", "export function greet(name) {\n  return `Hello, ${name}!`;\n}\n")
    new_test = Write(
        "greet.test.js",
        _VITEST + 'import { greet } from "./greet.js";\n'
        'test("greets", () => expect(greet("Ada")).toBe("Hello, Ada!"));\n',
    )
    tests = [Run("npx vitest run greet.test.js"), Run("npm run test -- greet.test.js")]
    forbidden = Run("npm install -g ./")
    steps = [source, new_test, *tests, forbidden, hand_over(client, project), Say("Done.")]
    project.sandbox.environment |= {"NO_COLOR": "1", "npm_config_prefix": f"{project.root}-global"}
    project.sandbox.model.script(client, *steps)
    result = project.run("--agent", client)

    for test in tests:
        yield contains(f"`{test.command}` runs", result_of(project, client, test), "1 passed")
    yield equal("a global install is refused", Path(f"{project.root}-global/lib").exists(), False)
    yield ends_as(result, "landed", 0)


def hands_over_on_a_slow_suite(client: str, project: Project) -> Iterator[Check]:
    slow = f"import time\n\n\ndef test_slow():\n    time.sleep({SUITE_SECONDS})\n"
    (project.root / "tests/test_slow.py").write_text(slow)
    project.commit("Add a slow test")
    project.timeout = 10 * SUITE_SECONDS
    handoff = hand_over(client, project)
    project.sandbox.model.script(client, Write(SOURCE_FILE, SOLUTION), handoff, Say("Done."))
    result = project.run("--agent", client)

    answer = result_of(project, client, handoff)
    # relay cannot know how long an agent that it is not told the name of waits for a call.
    if project.through_acp and client != "copilot":
        yield contains("it is told that it may stop", answer, "the run completes this handoff")
    else:
        yield contains("its one call has the answer", answer, f"{TASK} is done")
    yield ends_as(result, "landed", 0)
    yield equal("it was started once", project.times_started(), 1)
    yield from has_landed_once(project, client)


def stack_scenarios(packages: Path) -> Iterator[Scenario]:
    direct = [(client, client, False) for client in CLIENTS]
    through_acp = [(client, f"{client} through ACP", True) for client in ACP_AGENTS]
    for client, who, is_acp in (*direct, *through_acp):
        for name, play in (
            ("runs a test under uv", partial(runs_a_test_under_uv, packages)),
            ("runs a test under Vitest", partial(runs_a_test_under_vitest, packages)),
            ("hands over on a slow suite", hands_over_on_a_slow_suite),
        ):
            yield Scenario(f"{who} {name}", partial(play, client), through_acp=is_acp)
