"""The hook that Claude Code and opencode are given, called as each of them calls it."""

import json
import shlex
import subprocess

import pytest
from support import need, posix_only

from relay.engines.run.agent import Agent, Commission
from relay.engines.run.commands import shell_rules
from relay.state.project import Project

pytestmark = posix_only

CALLS_THE_PLUGIN = """
const [plugin, directory, command] = process.argv.slice(1);
const hooks = await (await import(plugin)).RelayGuard({ directory });
await hooks["tool.execute.before"]({ tool: "bash" }, { args: { command } });
"""


def ask_as_claude(launch, folder, command):
    settings = json.loads(launch.command[launch.command.index("--settings") + 1])
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    call = json.dumps({"cwd": str(folder), "tool_input": {"command": command}})
    return subprocess.run(["sh", "-c", line], input=call, text=True, capture_output=True)


def ask_as_opencode(launch, folder, command):
    need("node")
    (plugin,) = json.loads(launch.environment["OPENCODE_CONFIG_CONTENT"])["plugin"]
    node = ["node", "--input-type=module", "-e", CALLS_THE_PLUGIN, plugin, folder, command]
    return subprocess.run(node, text=True, capture_output=True)


@pytest.mark.parametrize(
    ("tool", "ask"), [("claude", ask_as_claude), ("opencode", ask_as_opencode)]
)
def test_a_formatter_is_refused_every_path_that_leads_out_of_the_worktree(
    project, monkeypatch, tool, ask
):
    project.configure(run={"allow": ["sh ../../shop/src/a.py"]})
    project.commit({"pyproject.toml": "[tool.ruff]\n", "src/a.py": ""})
    main, folder = Project(project.path), project.path.parent / "shop.worktrees/T001"
    (folder / "src").mkdir(parents=True)
    (folder / "link").symlink_to(project.path)
    monkeypatch.setenv("HOME", str(project.path.parent))
    commission, rules = Commission("author", "T001", "", folder), shell_rules(main, "author")
    launch = Agent.parse(tool).launch(main, commission, rules, main.manifest.run, None)
    project.write({str(path): text for path, text in launch.files.items()})

    harmful = ("../../shop/src", f'"{project.path}"', "$HOME/shop", "link/src", "../../s*p")
    for line in (*(f"ruff check --fix {path}" for path in harmful), "cd ~/shop && ruff format"):
        answer = ask(launch, folder, line)
        assert answer.returncode and "lies outside your folder" in answer.stderr, line
    harmless = f"cd src && ruff format .. {shlex.quote(str(folder))} | tail; ls /usr"
    harmless += "; sh ../../shop/src/a.py"
    assert ask(launch, folder, harmless).returncode == 0
