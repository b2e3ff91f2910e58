"""relay as a new user gets it, and what earlier versions stored."""

import os
import shlex
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from manual import assert_shows, blocks, page
from scripted_agents import DONE, Night, answers, writes
from support import CHECKOUT, RELAY, SAMPLES, Folder, posix_only
from terminal import Terminal

import relay

FEE = "def fee(days):\n    return days * 20\n"
FEE_TEST = "from {module} import fee\n\n\ndef test_fee():\n    assert fee(3) == 60\n"


@posix_only
def test_a_built_wheel_starts_a_project_and_proves_a_task(tmp_path):
    scratch = Folder(tmp_path)
    Folder(CHECKOUT).run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    # -S keeps the checkout's editable install out of sight; the dependencies are on the path.
    path = f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}"
    scratch.write(
        {"bin/relay": f'#!/bin/sh\nPYTHONPATH={path} exec {sys.executable} -S -m relay "$@"\n'}
    )
    env = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    script = f"""relay init shop && cd shop
relay task add "Charge a late fee" --acceptance test:tests/test_fee.py
relay claim
{writes("src/shop/fees.py", FEE)}
{writes("tests/test_fee.py", FEE_TEST.format(module="shop.fees"))}
relay session end --done T1 --summary Fee"""

    printed = scratch.run("sh", "-ec", script, env=env).out

    assert "T001 is done" in printed and "proof proved" in printed


@posix_only
@pytest.mark.slow
def test_the_readme_as_written(repo, tmp_path, monkeypatch):
    """It installs from the package index. `.ci/run` itself runs the README's test command."""
    install_and_demo, run_the_tests, set_up, run_and_review = blocks(page("README.md"), "sh")
    assert run_the_tests == "tests/run\n"
    clone = Folder(tmp_path / "relay")
    for name in Folder(CHECKOUT).git("ls-files", "-co", "--exclude-standard").splitlines():
        if (CHECKOUT / name).is_file():
            clone.write({name: (CHECKOUT / name).read_bytes()})
    clone.git("init", "-q")
    clone.commit()
    before = clone.head
    repo.commit(
        {"tests/test_sums.py": "def test_sums():\n    assert 1 + 1 == 2\n", "conftest.py": ""}
    )
    work = (
        f"{writes('fees.py', FEE)}\n{writes('tests/test_fee.py', FEE_TEST.format(module='fees'))}"
    )
    agents = Night.beside(repo)
    agents.tool("claude", monkeypatch, f"{work}\n{DONE}", answers())
    run, review = run_and_review.splitlines()
    # A fresh machine: Python, but no relay.
    base_python = Path(sys.base_prefix, "bin")
    env = {**os.environ, "PATH": f"{agents.folder}:{base_python}:{os.defpath}"}
    env.update(HOME=str(tmp_path / "home"), TMPDIR=str(tmp_path))
    script = f"exec 2>&1\n{install_and_demo}\ncd {repo.path}\n{set_up}{run}"

    printed = clone.run("sh", "-ec", script, env=env, timeout=900).out

    assert_shows(printed, *blocks(page("README.md"), "console"))
    assert (clone.head, clone.dirty) == (before, [])
    assert (repo.status("T001"), repo.dirty) == ("done", [])
    terminal = Terminal(repo, *shlex.split(review, comments=True)[1:])
    assert "+def fee(days):" in terminal.wait_for("T001:  [")
    terminal.press("q")
    assert terminal.end() == 0


def test_the_package_and_the_command_have_one_version(folder):
    assert f'version = "{relay.__version__}"' in (CHECKOUT / "pyproject.toml").read_text("utf-8")
    assert folder.run(RELAY, "--version").out == f"relay {relay.__version__}\n"


def test_every_public_name_can_be_imported():
    assert [getattr(relay, name).__name__ for name in relay.__all__] == relay.__all__


def test_what_format_1_stored_still_opens(folder, monkeypatch):
    shutil.copytree(SAMPLES / "format-1", folder.path, dirs_exist_ok=True)
    for name in ("claims", "run"):  # Kept under other names, since these ignore themselves.
        (folder / f"{name}-state").rename(folder / ".relay" / name)
    os.utime(folder / ".relay/claims/T002.lock")
    monkeypatch.setenv("HANDOFF_STORE", str(folder / "store"))

    tasks = {task["id"]: task["status"] for task in folder.json("task", "list")["tasks"]}
    briefing = folder.ok("session", "start", "--session", "frozen", "--level", "full")

    assert tasks == {"T002": "claimed", "T003": "blocked", "T004": "open"}
    assert folder.status("T1") == "done"
    for said in (
        "Continue T002",
        "Halfway there",
        "owns src/",
        "Floats lose cents",
        "Count in cents",
    ):
        assert said in briefing
    assert folder.json("pkg", "pull", "lib/fees")["pulled"] == ["lib/rates@1.0.0", "lib/fees@1.0.0"]
    assert folder.check("R13")["result"] == "pass"
