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
QUIET = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS")


def scratch_environment(home: Path, root: Path, clients: Path) -> dict[str, str]:
    for name, text in (
        (".codex/config.toml", CODEX.format(root=root)),
        (".gemini/settings.json", json.dumps(GEMINI)),
    ):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    path = f"{clients / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}"
    env = {"HOME": str(home), "PATH": path, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return env | {f"OPENCODE_DISABLE_{name}": "1" for name in QUIET}


def codex(root: Path, env: dict[str, str]) -> dict[str, bool]:
    pipes: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
    }
    with subprocess.Popen(["codex", "app-server"], cwd=root, env=env, text=True, **pipes) as server:

        def ask(method: str, **params: object) -> Any:
            print(
                json.dumps({"id": method, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return next(
                reply for reply in map(json.loads, server.stdout) if reply.get("id") == method
            )

        ask("initialize", clientInfo={"name": "check", "version": "0"})
        print(json.dumps({"method": "initialized"}), file=server.stdin, flush=True)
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
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        return subprocess.run(line.split(), cwd=root, env=env, text=True, timeout=120, **streams)

    seen = {
        "gemini connects": "relay mcp (stdio) - Connected" in run("gemini mcp list").stdout,
        "opencode connects": "connected" in run("opencode mcp list").stdout.partition("relay")[2],
        **codex(root, env),
    }
    for era in ("modern", "legacy"):
        listed = run(
            f"mcp-inspector --cli relay mcp --method tools/list --strict --protocol-era {era}"
        )
        seen[f"Inspector --strict, {era}"] = (
            listed.returncode == 0 and "relay_claim" in listed.stdout
        )
    for check, passed in seen.items():
        print(f"{'pass' if passed else 'FAIL'}: {check}")
    print([run(f"{client} --version").stdout.strip() for client in ("codex", "gemini", "opencode")])
    return all(seen.values())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        sys.exit(not main(Path(temporary).resolve(), Path(sys.argv[1]).absolute()))
