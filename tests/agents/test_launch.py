"""The commands that start coding tools. benchmarks/run_clients.py tries them on the real ones."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
import tomlkit

from relay.agents.launch import HEADLESS_TOOLS, Launch, Needs
from relay.mcp.tools import TOOLS

DIRECT_TOOLS = [name for name, tool in HEADLESS_TOOLS.items() if not tool.speaks_acp]
every_tool = pytest.mark.parametrize("tool", DIRECT_TOOLS)


@pytest.fixture
def needs(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "home"))
    return Needs(
        relay="/opt/bin/relay",
        commands=("npm test",),
        forbidden=("npm i* -g",),
        guard=Launch(["guard"], cwd=Path("/opt")),
        checkout=Path("/home/my code/shop"),
        arguments=(),
        server_variables=("PATH", "RELAY_SESSION"),
        folder=tmp_path / "attempt",
        caches=tmp_path / "caches",
        readable=(Path("/shared/node_modules"),),
        seconds=3600,
        shell_seconds=840,
    )


def launch(tool: str, needs: Needs, **changes) -> Launch:
    return HEADLESS_TOOLS[tool].launch(replace(needs, **changes))


def all_text(launched: Launch) -> str:
    return " ".join([*launched.command, str(launched.environment), *launched.files.values()])


def values_of(flag: str, launched: Launch) -> list[str]:
    command = launched.command
    return [command[index + 1] for index, word in enumerate(command) if word == flag]


def gemini_rules(launched: Launch) -> list[dict]:
    policy = Path(values_of("--policy", launched)[0])
    return tomlkit.parse(launched.files[policy]).unwrap()["rule"]


@pytest.mark.parametrize("tool", HEADLESS_TOOLS)
def test_nothing_bypasses_a_tools_trust_or_sandbox(tool, needs):
    text = all_text(launch(tool, needs)).replace(str(needs.folder.parent), "")
    assert not re.search(r"(?i)trust|danger|bypass|yolo|--auto\b", text)


@every_tool
def test_files_are_written_only_in_the_runs_own_folders(tool, needs):
    assert all(path.parent in (needs.folder, needs.caches) for path in launch(tool, needs).files)


@every_tool
def test_an_agent_is_not_allowed_to_approve_claim_or_land(tool, needs):
    text = all_text(launch(tool, needs))
    assert "relay_session_end" in text
    assert not re.search(r"relay[ _](\*|approve|reject|claim|land|run)", text)


def test_the_server_has_every_tool_that_is_asked_of_it(needs):
    asked = set(needs.server_arguments[-1].split(","))
    assert asked <= {tool.name for tool in TOOLS}


@pytest.mark.parametrize("tool", ["claude", "gemini", "opencode"])
def test_the_projects_commands_are_allowed_and_their_harmful_forms_are_not(tool, needs):
    text = all_text(launch(tool, needs)).replace("\\", "")
    assert "npm test" in text and re.search(r"npm i\S+ -g", text)


@every_tool
def test_the_users_arguments_come_last_so_that_they_win(tool, needs):
    command = launch(tool, needs, arguments=("--model", "big")).command
    if tool == "codex":
        assert command.pop() == "-"
    assert command[-2:] == ["--model", "big"]


@pytest.mark.parametrize(
    ("tool", "flag", "arguments"),
    [
        ("codex", "workspace-write", ("--sandbox", "danger-full-access")),
        ("codex", "workspace-write", ("--sandbox=read-only",)),
        ("codex", "workspace-write", ("-s", "read-only")),
        ("gemini", "auto_edit", ("--approval-mode", "yolo")),
        ("gemini", "auto_edit", ("--yolo",)),
        ("opencode", "ERROR", ("--log-level", "DEBUG")),
    ],
)
def test_a_flag_that_cannot_be_repeated_gives_way_to_the_users(tool, flag, arguments, needs):
    assert flag in launch(tool, needs).command
    assert flag not in launch(tool, needs, arguments=arguments).command


@pytest.mark.parametrize(("dollars", "given"), [(None, []), (1.5, ["1.5000"]), (1e-6, ["0.0001"])])
def test_claude_is_given_what_is_left_to_spend(dollars, given, needs):
    assert values_of("--max-budget-usd", launch("claude", needs, most_dollars=dollars)) == given


def test_codex_is_given_the_whole_server_as_toml(needs):
    relay = 'C:\\Zoë 🙂\\"bin"\\relay'
    settings = values_of("-c", launch("codex", needs, relay=relay))
    server = tomlkit.parse(settings[-1]).unwrap()["mcp_servers"]["relay"]
    assert (server["command"], server["env_vars"][:2]) == (relay, ["PATH", "RELAY_SESSION"])
    assert server["required"] is True


def test_gemini_still_reads_the_users_own_policies(needs, tmp_path):
    assert len(values_of("--policy", launch("gemini", needs))) == 1
    own = tmp_path / "home/.gemini/policies"
    own.mkdir(parents=True)
    assert values_of("--policy", launch("gemini", needs))[1:] == [str(own)]


def test_geminis_denials_outrank_what_it_is_allowed(needs):
    rules = gemini_rules(launch("gemini", needs))
    allowed = [rule["priority"] for rule in rules if rule["decision"] == "allow"]
    denied = [rule["priority"] for rule in rules if rule["decision"] == "deny"]
    assert max(allowed) < min(denied)


@pytest.mark.parametrize(
    ("arguments", "is_denied"),
    [
        ("../../shop/src", True),
        ('--fix "/home/my code/shop/src"', True),
        ("'/home/my code/shop'", True),
        (r"--cache=/home/my\ code/", True),
        ('-k "a" ~/shop', True),
        ('"${HOME}/shop"', True),
        ('"/home/my code/shop.worktrees/T001/src"', False),
        ("../src src/home ./... -k /api/ 'a~=1'", False),
    ],
)
def test_gemini_may_give_no_tool_a_path_to_the_users_checkout(needs, arguments, is_denied):
    rules = gemini_rules(launch("gemini", needs))
    denials = [one.get("commandRegex") for one in rules if one["decision"] == "deny"]
    call = json.dumps([f"npm test {arguments}", "Not in ../../shop"])[2:]
    assert any(re.match(one, call) for one in filter(None, denials)) == is_denied


def test_gemini_may_use_the_web_only_in_a_mode_that_the_user_chose(needs):
    assert "web_fetch" in str(gemini_rules(launch("gemini", needs)))
    assert "web_fetch" not in str(gemini_rules(launch("gemini", needs, arguments=("--yolo",))))


def test_opencodes_rules_are_in_the_order_in_which_the_last_match_decides(needs):
    permissions = json.loads(launch("opencode", needs).environment["OPENCODE_PERMISSION"])
    rules = list(permissions["bash*"].items())
    assert rules[0] == ("*", "deny")
    assert rules.index(("npm test *", "allow")) < rules.index(("*>*", "deny"))
    assert "allow" not in permissions["edit"].values()


def test_tools_are_asked_for_what_they_would_not_report_by_default(needs):
    assert "--include-partial-messages" in launch("claude", needs).command
    assert "--print-logs" in launch("opencode", needs).command


@every_tool
@pytest.mark.parametrize("role", ["review", "plan"])
def test_no_role_is_given_more_than_an_author_nor_a_way_to_hand_over(tool, needs, role):
    def words(launched):
        return set(re.findall(r"[\w-]+", all_text(launched)))

    launched = launch(tool, needs, role=role)
    assert words(launched) < words(launch(tool, needs))
    assert "relay session" not in all_text(launched) and "relay_session" not in all_text(launched)


@pytest.mark.parametrize("tool", ["claude", "codex", "opencode", "copilot"])
def test_the_server_may_take_the_whole_attempt_and_the_tool_waits_longer(tool, needs):
    text = all_text(launch(tool, needs))
    assert re.search(r"RELAY_MCP_SECONDS\W+3600", text)
    assert re.search(r"timeout\W+3660000|timeout_sec=3660", text)


@pytest.mark.parametrize("tool", ["claude", "opencode"])
def test_a_shell_command_may_take_longer_than_two_minutes(tool, needs):
    assert re.search(r"BASH_DEFAULT_TIMEOUT_MS\W+840000", all_text(launch(tool, needs)))


def test_claude_may_read_what_a_worktree_shares_and_may_not_install_globally(needs):
    command = launch("claude", needs).command
    assert "Read(//shared/node_modules/**)" in command
    assert command.index("--disallowedTools") < command.index("Bash(npm i* -g *)")


def test_codex_can_write_to_its_caches(needs):
    launched = launch("codex", needs)
    assert values_of("--add-dir", launched) == [str(needs.caches)]
    assert Path(launched.environment["UV_CACHE_DIR"]).parent == needs.caches
