"""`relay demo`, as a newcomer meets it."""

import os
import subprocess
import sys

import pytest
from support import RELAY, Folder, posix_only


@posix_only
def test_the_demo_runs_whatever_the_users_git_settings_and_touches_nothing_else(repo, tmp_path):
    home = Folder(tmp_path / "home")
    home.write({"hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (home / "hooks/pre-commit").chmod(0o755)
    # No name, no key to sign with, and a hook that refuses everything.
    home.write({"config": f"[commit]\ngpgSign = true\n[core]\nhooksPath = {home / 'hooks'}\n"})
    scratch = tmp_path / "a scratch folder"
    scratch.mkdir()
    env = {**os.environ, "GIT_CONFIG_GLOBAL": str(home / "config"), "TMPDIR": str(scratch)}
    head = repo.head

    ran = repo.run(RELAY, "demo", "--json", env=env)

    assert "scripted stand-ins" in ran.err
    assert "T001: stand-in-1 exited, and the task is not done. The work is unproved" in ran.err
    tasks = [(one["outcome"], one["agent"], one["attempts"]) for one in ran.json["run"]["tasks"]]
    assert tasks == [
        ("landed", "stand-in-1", 2),
        ("landed", "stand-in-2", 1),
        ("held", "stand-in-2", 1),
        ("landed", "stand-in-2", 1),
    ]
    assert "T004: sent back by stand-in-reviewer: No code does this." in ran.err
    shop = Folder(next(scratch.glob("relay-demo-*/shop")))
    assert ran.json["root"] == str(shop.path)
    assert "Forgive the first day" in shop.read(ran.json["board"])
    assert "Capping the days" in shop.read("LOG.md")
    assert "3 passed" in shop.run(sys.executable, "-m", "pytest").out
    assert (repo.head, repo.dirty) == (head, [])


def test_the_demo_leaves_a_folder_with_files_alone(folder):
    folder.write({"mine.txt": "mine"})

    assert "not an empty folder" in folder.fails("demo", ".")
    assert "not an empty folder" in folder.fails("demo", "mine.txt")
    assert folder.contents() == {"mine.txt": b"mine"}


def test_without_git_the_demo_leaves_nothing_behind(folder):
    ran = folder.run(RELAY, "demo", "new", env={**os.environ, "PATH": ""}, check=False)

    assert (ran.code, list(folder.path.iterdir())) == (1, [])
    assert "git is not installed" in ran.err


@posix_only
@pytest.mark.slow
def test_an_interrupted_demo_says_only_how_to_start_afresh(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([RELAY, "demo", folder.path], **pipes) as demo:
        next(line for line in demo.stderr if "begins attempt" in line)
        demo.terminate()
        printed = demo.stdout.read()

    assert printed == "The demo was interrupted.\nFix: Run `relay demo` to start afresh.\n"


@pytest.mark.parametrize(("typed", "meant"), [("stauts", "status"), ("help", "--help")])
def test_a_mistyped_command_names_the_nearest(folder, typed, meant):
    assert f"Did you mean `relay {meant}`?" in folder.fails(typed, code=2)
