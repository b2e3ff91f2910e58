"""Start Codex. It has no list of commands: any may run, in a sandbox.

The sandbox keeps git's files read-only, so the handoff goes through the server, outside it.
"""

from relay.agents.launch.base import HeadlessTool, Launch, Needs, toml_pairs

# The caches that lie under HOME, and without which these programs fail.
_CACHES = {"UV_CACHE_DIR": "uv", "GOCACHE": "go", "npm_config_cache": "npm"}


def _launch(needs: Needs) -> Launch:
    server = {
        "command": needs.relay,
        "args": needs.server_arguments,
        # Or Codex may begin before the server is up.
        "required": True,
        "default_tools_approval_mode": "approve",
        "env_vars": (*needs.server_variables, *needs.patient_server),
        "tool_timeout_sec": needs.call_seconds,
    }
    command, environment, files = ["codex", "exec", "--json"], needs.patient_server, {}
    if not needs.user_gave("--sandbox", "-s", "--approve-for-me"):
        command += ["--sandbox", "workspace-write", "--add-dir", str(needs.caches)]
        files[needs.caches / ".gitignore"] = "*\n"  # The sandbox needs the folder to exist.
        environment |= {name: str(needs.caches / cache) for name, cache in _CACHES.items()}
        # Or `uv run` would first build the project anew, for which it needs the network.
        environment["UV_NO_SYNC"] = "1"
    command += ["-c", "approval_policy=never", "-c", "web_search=disabled"]
    # A login shell would reset PATH, and so lose the project's tools.
    command += ["-c", "allow_login_shell=false"]
    # Called from one of its scripts, a slow handoff would have to be polled every few seconds.
    command += ["-c", 'features.code_mode.direct_only_tool_namespaces=["mcp__relay"]']
    command += ["-c", "mcp_servers.relay={" + ",".join(toml_pairs(server)) + "}"]
    return Launch([*command, *needs.arguments, "-"], environment, files)


TOOL = HeadlessTool(
    launch=_launch,
    program="codex",
    how_to_install="npm install -g @openai/codex",
    tokens="at the end",
    cost="never",
    billing_keys=("CODEX_API_KEY",),
    other_commands=(
        "Other commands may run too, but your sandbox cannot write to git, and may have no "
        "network. So use relay's tools and not its commands. If an install or a test fails for "
        "want of the network, list the dependency in the project's own file: relay installs it, "
        "and runs the tests, outside the sandbox when you hand over."
    ),
)
