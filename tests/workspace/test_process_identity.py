"""Telling processes apart. What macOS and Windows use works on Linux too, so it is run here."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import wait_until

from relay.workspace import process

SLEEP = "import time; time.sleep(60)"


@pytest.mark.parametrize("identity", [process.identity, process._start_time])
def test_a_process_keeps_its_identity_until_it_dies(identity):
    with subprocess.Popen([sys.executable, "-c", SLEEP]) as child:
        first, second = identity(child.pid), identity(child.pid)
        child.kill()
        wait_until(lambda: identity(child.pid) is None)  # Not waited for, so still a zombie.

    assert first is not None
    assert first == second != identity(os.getpid())
    assert identity(child.pid) is None
    assert identity(-1) is None


@pytest.mark.skipif(sys.platform != "linux", reason="the format is Linux's")
def test_an_identity_that_0_2_0_stored_still_matches():
    ticks = Path("/proc/self/stat").read_text().rpartition(") ")[2].split()[19]
    boot_id = Path("/proc/sys/kernel/random/boot_id")
    stored = f"{boot_id.read_text().strip() if boot_id.exists() else ''} {ticks}"

    assert process.is_running(os.getpid(), stored)


def test_killing_a_process_with_its_descendants_leaves_none():
    script = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {SLEEP!r}])"
    with subprocess.Popen([sys.executable, "-c", script]) as child:
        wait_until(psutil.Process(child.pid).children)
        (grandchild,) = psutil.Process(child.pid).children()

        process._kill_with_descendants(child.pid)

    wait_until(lambda: not process.is_alive(grandchild.pid))
    assert child.returncode != 0
