import json
import os
import shutil
import sys

import pytest
from support import CHECKOUT

from relay import agents

NEW_TOOL = """
from relay.agents.base import CodingTool
from relay.agents.settings import HooksFile


class Acme(CodingTool):
    environment_markers = ("ACME_AGENT",)
    payload_keys = ("acme_version",)
    signs = (".acme",)
    settings = (HooksFile(".acme/hooks.json", tool="acme").flat("before", "shell"),)
    trust = "Trust Acme."

    def deny(self, reason):
        return {"acme": "no"}


TOOL = Acme("acme")
"""


def test_a_new_tool_takes_one_file_and_one_line(project, tmp_path):
    copy = tmp_path / "copy"
    for name in ("relay", "templates"):
        shutil.copytree(CHECKOUT / name, copy / name)
    (copy / "relay/agents/acme.py").write_text(NEW_TOOL)
    table = copy / "relay/agents/__init__.py"
    table.write_text(table.read_text().replace("NAMES = (\n", 'NAMES = (\n    "acme",\n'))
    env = {**os.environ, "PYTHONPATH": str(copy), "ACME_AGENT": "1"}

    def relay(*args, **options):
        return project.run(sys.executable, "-m", "relay", *args, env=env, **options).out

    project.write({".acme/config": ""})
    project.ok("task", "add", "One")
    payload = {"acme_version": 1, "command": "relay approve"}

    assert "TOOL is acme, claude" in relay("connect", "--help")
    assert "acme: Trust Acme." in relay("connect")
    assert "relay hook shell --tool acme" in project.read(".acme/hooks.json")
    assert "Claimed T001 for acme" in relay("claim")
    assert json.loads(relay("hook", "shell", input=json.dumps(payload))) == {"acme": "no"}
    relay("connect", "acme", "--remove")
    assert not (project / ".acme/hooks.json").exists()


@pytest.mark.parametrize("name", agents.NAMES)
def test_a_tool_has_its_modules_name(name):
    assert agents.named(name).name == name


@pytest.mark.parametrize(
    ("variables", "evidence", "expected"),
    [
        (["CLAUDECODE"], {}, "claude"),
        (["CLAUDECODE", "CODEX_THREAD_ID"], {}, "codex"),
        (["CURSOR_AGENT", "OPENCODE"], {}, "opencode"),
        (["GEMINI_SESSION_ID"], {}, "gemini"),
        (["CLAUDECODE"], {"mcp_client": "Gemini-CLI-client"}, "gemini"),
        (["CLAUDECODE"], {"mcp_client": "inspector"}, "claude"),
        (["CLAUDECODE"], {"declared": "codex"}, "codex"),
        ([], {"declared": "claude", "hook_payload": {"cursor_version": "2"}}, "cursor"),
        ([], {"declared": "unheard-of"}, "unheard-of"),
    ],
)
def test_the_best_evidence_names_the_caller(monkeypatch, variables, evidence, expected):
    for variable in variables:
        monkeypatch.setenv(variable, "1")

    assert agents.detect(**evidence).name == expected


def test_the_hook_before_an_edit_imports_nothing_slow(project):
    # -S, since the virtual environment's own start-up files may import anything.
    script = "import sys; from relay.hooks import run_hook; run_hook(['edit']); print(*sys.modules)"
    edit = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": "a.py"}})
    env = {**os.environ, "PYTHONPATH": str(CHECKOUT)}

    loaded = project.run(sys.executable, "-S", "-c", script, input=edit, env=env).out.split()

    assert not {"pathlib", "dataclasses", "typing", "click", "logging"} & set(loaded)
