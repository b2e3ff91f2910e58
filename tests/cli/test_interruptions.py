"""A Ctrl-C that comes before a command has begun its work."""

import os
import shutil
import signal
import subprocess

import pytest
from support import RELAY, posix_only

pytestmark = posix_only


def interrupted(project, *command, **variables):
    return subprocess.run(
        [RELAY, *command],
        cwd=project.path,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=60,
        # A shell has its background jobs ignore SIGINT, and these tests may be one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("command", [("run", "--no-wait"), ("plan", "A shop", "--no-wait")])
def test_one_that_also_ends_git_is_not_reported_as_gits_failure(project, tmp_path, command):
    project.ok("task", "add", "One")
    # A terminal's signal reaches git too, in the moment before it leaves relay's process group.
    git = tmp_path / "bin/git"
    git.parent.mkdir()
    ends_both = 'case "$*" in *rev-parse*) kill -INT $PPID $$;; esac'
    git.write_text(f'#!/bin/sh\n{ends_both}\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)

    ran = interrupted(
        project, *command, "--agent", "a=true", PATH=f"{git.parent}:{os.environ['PATH']}"
    )

    assert (ran.returncode, ran.stdout + ran.stderr) == (130, "Cancelled.\n")


def test_one_during_start_up_shows_no_traceback(project, tmp_path):
    (tmp_path / "click.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)\n")

    ran = interrupted(project, "status", PYTHONPATH=str(tmp_path))

    assert (ran.returncode, ran.stderr) == (130, "Cancelled.\n")
