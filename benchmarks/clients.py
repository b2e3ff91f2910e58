"""Check what `relay connect` writes against the real clients, with a scratch HOME and no login.

With Node 22.19 or later:

    npm install --prefix DIR @openai/codex @google/gemini-cli opencode-ai \\
        @modelcontextprotocol/inspector@2
    python benchmarks/clients.py DIR
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import new_project, relay

CODEX = """check_for_update_on_startup = false
model_provider = "none"
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.none]
name = "none"
base_url = "http://127.0.0.1:9"
[projects."{root}"]
trust_level = "trusted"
"""
GEMINI = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
OPENCODE_DISABLED = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")


def scratch_environment(home: Path, root: Path, clients: Path) -> dict[str, str]:
    for name, text in (
        (".codex/config.toml", CODEX.format(root=root)),
        (".gemini/settings.json", json.dumps(GEMINI)),
    ):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    path = f"{clients / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}"
    env = {"HOME": str(home), "PATH": path, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return env | {f"OPENCODE_DISABLE_{name}": "1" for name in OPENCODE_DISABLED}


def codex(root: Path, env: dict[str, str]) -> dict[str, bool]:
    """Drive Codex through its app server, which speaks JSON-RPC and needs no model."""
    with subprocess.Popen(
        ["codex", "app-server"],
        cwd=root,
        env=env,
        text=True,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as server:

        def send(**message: object) -> None:
            print(json.dumps(message), file=server.stdin, flush=True)

        def ask(method: str, **params: object) -> Any:
            send(id=method, method=method, params=params)
            for line in server.stdout:
                reply = json.loads(line)
                if reply.get("id") == method:
                    return reply
            raise RuntimeError(f"Codex exited without answering {method}")

        ask("initialize", clientInfo={"name": "check", "version": "0"})
        send(method="initialized")
        thread = ask("thread/start", ephemeral=True)["result"]["thread"]["id"]
        call = ask(
            "mcpServer/tool/call",
            threadId=thread,
            server="relay",
            tool="relay_session_start",
            arguments={},
        )
        hooks = json.dumps(ask("hooks/list", cwds=[str(root)]))
        server.terminate()
    events = ("start", "compact", "stop", "edit", "shell")
    return {
        "codex calls relay_session_start": "relay claim T001" in json.dumps(call),
        "codex lists the hooks": all(f"relay hook {event}" in hooks for event in events),
    }


def main(scratch: Path, clients: Path) -> bool:
    root = new_project(scratch / "project")
    relay(root, "task", "add", "One")
    relay(root, "connect", "codex", "gemini", "opencode")
    env = scratch_environment(scratch / "home", root, clients)

    def run(line: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            line.split(),
            cwd=root,
            env=env,
            text=True,
            timeout=120,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    outcomes = {
        "gemini connects": "relay mcp (stdio) - Connected" in run("gemini mcp list").stdout,
        "opencode connects": "connected" in run("opencode mcp list").stdout.partition("relay")[2],
        **codex(root, env),
    }
    for era in ("modern", "legacy"):
        listed = run(
            f"mcp-inspector --cli relay mcp --method tools/list --strict --protocol-era {era}"
        )
        outcomes[f"Inspector --strict, {era}"] = (
            listed.returncode == 0 and "relay_claim" in listed.stdout
        )
    for check, passed in outcomes.items():
        print(f"{'pass' if passed else 'FAIL'}: {check}")
    print([run(f"{client} --version").stdout.strip() for client in ("codex", "gemini", "opencode")])
    return all(outcomes.values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        sys.exit(not main(Path(temporary).resolve(), Path(sys.argv[1]).absolute()))
