"""Child processes: closed stdin, a time limit, their own process group, bounded capture."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

# Set by git for its hooks. A child that inherits them would act on the wrong repository.
REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE"),
)
_CAPTURE_LIMIT = 64 * 1024 * 1024
_OUTPUT_LIMIT = 1024 * 1024 * 1024

VENV_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP = {"start_new_session": True}


class Finished(NamedTuple):
    """How a process ended. `code` is None when it never started or had to be stopped."""

    code: int | None
    output: str
    problem: str = ""
    timed_out: bool = False


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


def run(
    command: Sequence[str], cwd: Path, timeout: float, env: Mapping[str, str] | None = None
) -> Finished:
    """Run a command to its end, and leave none of its descendants behind."""
    env = environment() if env is None else env
    program = shutil.which(command[0], path=env.get("PATH")) if "/" not in command[0] else None
    # A file, not a pipe: a grandchild that inherits it cannot keep us waiting.
    with tempfile.TemporaryFile() as sink:
        try:
            child = subprocess.Popen(
                [program or command[0], *command[1:]],
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=subprocess.STDOUT,
                **OWN_GROUP,
            )
        except OSError as error:
            return Finished(None, "", f"`{command[0]}` could not be started: {error.strerror}")
        try:
            problem = _wait(child, sink, timeout)
        finally:
            kill_group(child.pid)
            child.wait()
        sink.seek(max(0, os.fstat(sink.fileno()).st_size - _CAPTURE_LIMIT))
        output = sink.read(_CAPTURE_LIMIT).decode(errors="replace")
    if problem:
        return Finished(None, output, f"`{command[0]}` {problem}", timed_out=True)
    return Finished(child.returncode, output)


def _wait(child: "subprocess.Popen[bytes]", sink: IO[bytes], timeout: float) -> str:
    deadline = time.monotonic() + timeout
    while child.poll() is None:
        if time.monotonic() > deadline:
            return f"timed out after {timeout:g} seconds"
        if os.fstat(sink.fileno()).st_size > _OUTPUT_LIMIT:
            return "was stopped after printing 1 GB"
        time.sleep(0.005)
    return ""


def shell_command(line: str) -> list[str]:
    """The argument list that has the platform's shell run a line."""
    return ["cmd", "/c", line] if sys.platform == "win32" else ["sh", "-c", line]


def detach(command: Sequence[str], cwd: Path, errors: Path) -> "subprocess.Popen[bytes]":
    """Start a process that outlives this one."""
    with errors.open("wb") as sink:
        return subprocess.Popen(
            command,
            cwd=cwd,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=sink,
            **OWN_GROUP,
        )


def kill_group(pid: int, *, gently: bool = False) -> None:
    """End a process that was started in its own group, with all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)


def is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        listing = subprocess.run(["tasklist", "/FI", f"PID eq {pid}"], capture_output=True)
        return str(pid).encode() in listing.stdout
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):
        return False
    # An orphan stays a zombie for ever in a container whose first process reaps nothing.
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][:1] != "Z"
    return True
