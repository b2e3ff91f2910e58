"""Check `relay run` with the real coding clients and a scripted model: no login, no network.

On Linux, with Node 22.19 or later:

    npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli \\
        opencode-ai @github/copilot
    python benchmarks/run_clients.py --bin DIR/node_modules/.bin --bin NODE/bin [--only REGEX]

It prints pass or FAIL for each check, and exits 1 if any failed. The scenarios are in
run_scenarios.py, role_scenarios.py and stack_scenarios.py. Those of the last need `--packages`, and
each with a slow suite takes some twenty minutes, so it is best to play several at once.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from client_sandbox import ACP_AGENTS, CLIENTS, Sandbox, add_bin_option, isolate
from role_scenarios import role_scenarios
from run_project import Project
from run_scenarios import Check, Scenario, all_scenarios, equal
from stack_scenarios import download_packages, stack_scenarios

# Where the clients keep what a user has set or trusted, as globs under HOME.
GLOBAL_SETTINGS = (
    ".claude/settings*.json",
    ".codex/*.toml",
    ".codex/rules/*",
    ".config/opencode/*.json*",
    ".gemini/policies/*",
    ".gemini/settings.json",
    ".gemini/trustedFolders.json",
    ".copilot/*-config.json",
    ".copilot/settings.json",
    ".gitconfig",
)


def global_settings(home: Path) -> dict[str, str]:
    settings = {}
    for pattern in GLOBAL_SETTINGS:
        for path in home.glob(pattern):
            settings[str(path.relative_to(home))] = path.read_text()
    # Claude Code keeps trust and servers in one file with counters that change at every start.
    claude_state = home / ".claude.json"
    if claude_state.exists():
        state = json.loads(claude_state.read_text())
        for folder, project in {"": state, **state.get("projects", {})}.items():
            for key in ("hasTrustDialogAccepted", "allowedTools", "mcpServers"):
                if project.get(key):
                    settings[f".claude.json {folder} {key}"] = json.dumps(project[key])
    return settings


def end_leftovers(sandbox: Sandbox) -> list[str]:
    """End what a scenario left running, so that the next is not blamed, and say what that was."""
    commands = []
    for process in sandbox.processes_left():
        with suppress(psutil.NoSuchProcess):
            commands.append(" ".join(process.cmdline()))
            process.kill()
    return commands


def play(scenario: Scenario, sandbox: Sandbox) -> list[Check]:
    project = Project(sandbox, through_acp=scenario.through_acp)
    if scenario.gemini_trusts_worktrees:
        sandbox.trust_in_gemini(project.worktrees)
    if scenario.connected_to:
        project.connect(scenario.connected_to)
    before = global_settings(sandbox.home)
    checks = []
    try:
        for check in scenario.play(project):
            checks.append(check)
    except (RuntimeError, OSError, LookupError, ValueError, subprocess.TimeoutExpired) as error:
        checks.append(Check("the scenario runs to its end", passed=False, seen=repr(error)))
    after = global_settings(sandbox.home)
    changed = sorted({name for name, _ in before.items() ^ after.items()})
    checks.append(equal("no global setting has changed", changed, []))
    checks.append(equal("no process is left", end_leftovers(sandbox), []))
    return checks


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_bin_option(parser)
    parser.add_argument("--only", default="", metavar="REGEX", help="which scenarios to play")
    parser.add_argument(
        "--packages",
        type=lambda given: Path(given).absolute(),
        metavar="FOLDER",
        help="where to keep the packages of a uv and a Vitest project; they are downloaded once",
    )
    arguments = parser.parse_args()
    on_stacks = stack_scenarios(arguments.packages) if arguments.packages else ()
    scenarios = [
        scenario
        for scenario in (*all_scenarios(), *role_scenarios(), *on_stacks)
        if re.search(arguments.only, scenario.name)
    ]
    if not scenarios:
        parser.error(f"no scenario's name matches {arguments.only!r}")
    if arguments.packages:
        download_packages(arguments.packages)
    isolate()

    scratch = Path(tempfile.mkdtemp(prefix="relay-run-clients-"))
    with Sandbox(scratch / "versions", arguments.bin) as sandbox:
        for client in dict.fromkeys((*CLIENTS, *ACP_AGENTS)):
            if not shutil.which(client, path=sandbox.environment["PATH"]):
                parser.error(f"{client} is in none of the --bin folders")
            print(f"{client}: {sandbox.version(client)}")

    passed = failed = 0
    for number, scenario in enumerate(scenarios, start=1):
        print(f"\n{scenario.name}")
        with Sandbox(scratch / str(number), arguments.bin) as sandbox:
            checks = play(scenario, sandbox)
        for check in checks:
            if check.passed:
                passed += 1
                print(f"  pass  {check.claim}")
            else:
                failed += 1
                print(f"  FAIL  {check.claim}\n        saw {check.seen}")
        if not all(check.passed for check in checks):
            print(f"  Its files are in {sandbox.folder}")

    print(f"\n{passed} passed, {failed} failed.")
    if failed:
        return 1
    shutil.rmtree(scratch)
    return 0


if __name__ == "__main__":
    sys.exit(main())
