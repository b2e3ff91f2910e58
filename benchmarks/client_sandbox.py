"""Run real coding clients where they can reach only a scripted model. Linux only.

A benchmark begins with `isolate()`, and makes a `Sandbox` for each scenario:

    isolate()
    with Sandbox(scratch, arguments.bin) as sandbox:
        sandbox.model.script("codex", Run("ls"), Say("Done."))
        sandbox.run(["codex", "exec", "List the files"], cwd=project)

To run one command by hand, name the folders that hold the clients and Node:

    python benchmarks/client_sandbox.py --bin DIR/node_modules/.bin --bin NODE/bin -- codex --help
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil
from scripted_model import ScriptedModel

CLIENTS = ("claude", "codex", "gemini", "opencode")
# The commands that start those which speak the Agent Client Protocol. relay knows Copilot's.
ACP_AGENTS = {
    "opencode": "opencode=acp:opencode acp",
    "gemini": "gemini=acp:gemini --acp",
    "copilot": "copilot",
}
DUMMY_KEY = "dummy"
SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
# Tells the restarted program that it is the restarted one.
RESTARTED = "CLIENT_SANDBOX_RESTARTED"
# The first process of a namespace must collect its orphans, which a waiting shell does.
FIRST_PROCESS = ["sh", "-c", '"$@"; exit $?', "client-sandbox"]


def isolate() -> None:
    """Restart this program with an empty environment, in network and process namespaces of its own.

    Only the restarted program returns from here. When it ends, so does all that it started.
    """
    if RESTARTED not in os.environ:
        unshare = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
        if os.geteuid() != 0:
            unshare.append("--map-root-user")
        program = [sys.executable, "-B", "-u", *sys.argv]
        environment = {"PATH": os.pathsep.join(SYSTEM_FOLDERS), "LANG": "C.UTF-8", RESTARTED: "1"}
        os.execvpe("unshare", [*unshare, *FIRST_PROCESS, *program], environment)
    _require_isolation()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def _require_isolation() -> None:
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        sys.exit(f"Refusing to go on: a client could reach a network through {', '.join(others)}.")
    # Every process in sight is taken to be one that the benchmark started.
    if RESTARTED not in os.environ or psutil.Process(1).cmdline()[:4] != FIRST_PROCESS:
        sys.exit("Refusing to go on outside a process namespace made by isolate().")


def add_bin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bin",
        action="append",
        required=True,
        type=lambda given: Path(given).absolute(),
        metavar="FOLDER",
        help="a folder that holds clients or Node; may be repeated",
    )


class Sandbox:
    """A scratch HOME whose clients all talk to one scripted model. No folder is trusted yet."""

    def __init__(self, folder: Path, bin_folders: Sequence[Path]) -> None:
        _require_isolation()
        self.folder = folder.resolve()
        self.home = self.folder / "home"
        # Codex lets commands write under TMPDIR, so projects go beside it and not in it.
        self.temp = self.folder / "temp"
        self.temp.mkdir(parents=True, exist_ok=True)
        self.model = ScriptedModel()
        self.environment = self._environment(bin_folders)
        for name, content in self._settings().items():
            self.write_home_file(name, content)

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *exception: object) -> None:
        self.model.close()

    def run(
        self,
        command: Sequence[str],
        cwd: Path,
        stdin: str = "",
        environment: Mapping[str, str] | None = None,
        timeout: float = 180,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command to its end. `environment` is added to the sandbox's own."""
        return subprocess.run(
            command,
            cwd=cwd,
            env={**self.environment, "PWD": str(cwd), **(environment or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )

    def version(self, client: str) -> str:
        return self.run([client, "--version"], cwd=self.home).stdout.strip()

    def write_home_file(self, name: str, content: str) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)

    def trust_in_gemini(self, folder: Path) -> None:
        """Record what Gemini CLI records when a user answers "Trust folder" in it."""
        path = self.home / ".gemini/trustedFolders.json"
        trusted = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(trusted | {str(folder): "TRUST_FOLDER"}))

    def trust_in_codex(self, folder: Path) -> None:
        """Record what Codex records when a user trusts a project. Its hooks stay unreviewed."""
        with (self.home / ".codex/config.toml").open("a") as settings:
            settings.write(f'\n[projects.{json.dumps(str(folder))}]\ntrust_level = "trusted"\n')

    def processes_left(self) -> list[psutil.Process]:
        """Every living process in the namespace, but this program and the shell above it."""
        left = []
        for process in psutil.process_iter(["status"]):
            if process.pid in (1, os.getpid()) or process.info["status"] == psutil.STATUS_ZOMBIE:
                continue
            left.append(process)
        return left

    def _environment(self, bin_folders: Sequence[Path]) -> dict[str, str]:
        # relay and pytest are installed beside this Python.
        path = [*bin_folders, Path(sys.executable).parent, *SYSTEM_FOLDERS]
        return {
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "PATH": os.pathsep.join(map(str, path)),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": self.model.url("claude"),
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "SCRIPTED_MODEL_KEY": DUMMY_KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url("gemini"),
            "GEMINI_API_KEY": DUMMY_KEY,
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url('copilot')}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "scripted",
            "COPILOT_OFFLINE": "true",
            # With no network, each of these downloads would only hold opencode up.
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        }

    def _settings(self) -> dict[str, str]:
        codex = [
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "features = { apps = false, plugins = false }",
            # Or a project under /tmp would be open to writes that a real one is not.
            "sandbox_workspace_write.exclude_slash_tmp = true",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{self.model.url("codex")}/v1"',
            'env_key = "SCRIPTED_MODEL_KEY"',
        ]
        gemini = {
            # With no model named, Gemini CLI first asks one model which other to use.
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        opencode_model = {
            "limit": {"context": 1_000_000, "output": 32_000},
            "cost": {"input": 2, "output": 10},
        }
        opencode_provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url('opencode')}/v1", "apiKey": DUMMY_KEY},
            "models": {"model": opencode_model},
        }
        opencode = {
            # opencode adds this line to a file that lacks it.
            "$schema": "https://opencode.ai/config.json",
            "model": "scripted/model",
            "provider": {"scripted": opencode_provider},
        }
        return {
            ".gitconfig": "[user]\n\tname = bench\n\temail = bench@example.com\n",
            ".claude/settings.json": "{}\n",
            ".codex/config.toml": "\n".join(codex) + "\n",
            ".gemini/settings.json": json.dumps(gemini, indent=2),
            ".config/opencode/opencode.json": json.dumps(opencode, indent=2),
        }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_bin_option(parser)
    parser.add_argument("command", nargs="+", help="runs in an empty scratch folder")
    arguments = parser.parse_args()
    isolate()
    with tempfile.TemporaryDirectory() as scratch, Sandbox(Path(scratch), arguments.bin) as sandbox:
        folder = sandbox.folder / "work"
        folder.mkdir()
        environment = sandbox.environment | {"PWD": str(folder)}
        ran = subprocess.run(arguments.command, cwd=folder, env=environment, check=False)
        return ran.returncode


if __name__ == "__main__":
    sys.exit(main())
