"""Child processes: closed stdin, a time limit, their own process group, bounded capture."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from relay.workspace import windows_commands

# Set by git for its hooks. A child that inherits them would act on the wrong repository.
REPOSITORY_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE",
)  # fmt: skip
# Where a run sends its messages. That is a secret, and no other program has a use for it.
NOTIFY_VARIABLE = "RELAY_NOTIFY"
_CAPTURE_LIMIT = 64 * 1024 * 1024
_OUTPUT_LIMIT = 1024 * 1024 * 1024
# The identity of a process that runs, and about which the system will say no more.
_HIDDEN = "hidden"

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
    """Return the variables that a child of this process inherits."""
    left_out = (*REPOSITORY_VARIABLES, NOTIFY_VARIABLE)
    return {name: value for name, value in os.environ.items() if name not in left_out}


def run(
    command: Sequence[str], cwd: Path, timeout: float, env: Mapping[str, str] | None = None
) -> Finished:
    """Run a command to its end, and leave none of its descendants behind."""
    if env is None:
        env = environment()
    # A file, not a pipe: a grandchild that inherits it cannot keep us waiting.
    with tempfile.TemporaryFile() as sink:
        try:
            child = subprocess.Popen(
                startable(command, cwd, env),
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=subprocess.STDOUT,
                **OWN_GROUP,
            )
        except OSError as error:
            problem = f"`{command[0]}` could not be started: {error.strerror}"
            return Finished(code=None, output="", problem=problem)
        try:
            problem = _wait(child, sink, timeout)
        finally:
            kill_group(child.pid)
            child.wait()
        sink.seek(max(0, os.fstat(sink.fileno()).st_size - _CAPTURE_LIMIT))
        output = sink.read(_CAPTURE_LIMIT).decode(errors="replace")
    if problem:
        return Finished(
            code=None, output=output, problem=f"`{command[0]}` {problem}", timed_out=True
        )
    return Finished(code=child.returncode, output=output)


def _wait(child: "subprocess.Popen[bytes]", sink: IO[bytes], timeout: float) -> str:
    """Wait for the child to exit. Return why it must be stopped instead, or an empty string."""
    deadline = time.monotonic() + timeout
    while child.poll() is None:
        if time.monotonic() > deadline:
            return f"timed out after {timeout:g} seconds"
        if os.fstat(sink.fileno()).st_size > _OUTPUT_LIMIT:
            return "was stopped after printing 1 GB"
        time.sleep(0.005)
    return ""


def startable(command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
    """Return what to give `subprocess.Popen` for a command that is to run in `cwd` with `env`."""
    if sys.platform == "win32":
        return windows_commands.startable(command, cwd, env)
    program = command[0]
    if "/" not in program:
        program = shutil.which(program, path=env.get("PATH")) or program
    return [program, *command[1:]]


def shell_words(line: str) -> tuple[str, ...]:
    """Return the command that has the platform's shell run a line, as a manifest stores it."""
    if sys.platform == "win32":
        return (*windows_commands.SHELL, line)
    return ("sh", "-c", line)


def shell_line(words: Sequence[str]) -> str:
    """Return the line in which the platform's shell reads these words, quoted as need be."""
    if sys.platform == "win32":
        return windows_commands.join(words)
    return shlex.join(words)


def detach(command: Sequence[str], cwd: Path, errors: Path) -> "subprocess.Popen[bytes]":
    """Start a process that outlives this one, with an unbuffered pipe to its input."""
    with errors.open("wb") as sink:
        return subprocess.Popen(
            command,
            cwd=cwd,
            env=environment(),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=sink,
            **OWN_GROUP,
        )


def kill_group(pid: int, *, gently: bool = False) -> None:
    """End a process that was started in its own group, with all that it started."""
    if sys.platform == "win32":
        _kill_with_descendants(pid)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)


def _kill_with_descendants(pid: int) -> None:
    """Kill a process and all below it, where no signal reaches a whole group."""
    import psutil

    doomed = []
    with unless_hidden():
        doomed.append(psutil.Process(pid))
        doomed += doomed[0].children(recursive=True)
    for one in doomed:
        with unless_hidden():
            one.kill()


def unless_hidden() -> suppress:
    """Leave a block quietly if psutil finds that a process is gone, or may not be looked at."""
    import psutil

    # On macOS, psutil lets some refusals through as OSError, and 7.2.2 as SystemError.
    return suppress(psutil.Error, OSError, SystemError)


def identity(pid: int) -> str | None:
    """Return what tells a running process from a later one with its pid; None if none runs."""
    if sys.platform == "linux":
        return _identity_on_linux(pid)
    return _start_time(pid)


def _start_time(pid: int) -> str | None:
    import psutil

    try:
        found = psutil.Process(pid)
        return None if found.status() == psutil.STATUS_ZOMBIE else str(found.create_time())
    except (psutil.NoSuchProcess, ValueError):  # The latter is for a negative pid.
        return None
    except (psutil.Error, OSError):
        # A sandbox hides what runs outside it. Taken for dead, that would have its files deleted.
        return _HIDDEN if psutil.pid_exists(pid) else None


def _identity_on_linux(pid: int) -> str | None:
    """Return the boot's id and the ticks since. psutil's time moves there when the clock is set."""
    try:
        stat = Path(f"/proc/{pid}/stat").read_bytes()
    except OSError:
        return None
    # These follow the program's name, which is in brackets and may itself hold any character.
    fields = stat.rpartition(b") ")[2].decode().split()
    state, ticks_after_boot = fields[0], fields[19]
    # An orphan stays a zombie for ever in a container whose first process reaps nothing.
    if state == "Z":
        return None
    return f"{_boot_id()} {ticks_after_boot}"


def is_alive(pid: int) -> bool:
    return identity(pid) is not None


def is_running(pid: object, started_as: object) -> bool:
    """Whether a process that was recorded with its identity is still the one with that pid."""
    if not isinstance(pid, int) or started_as is None:
        return False
    return identity(pid) in (started_as, _HIDDEN)


@cache
def _boot_id() -> str:
    with suppress(OSError):  # Sandboxes hide it.
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""


def own_module(name: str) -> tuple[list[str], Path]:
    """The command that runs one of relay's modules, and the folder to run it in.

    `python -m` imports from the current folder first, so that must be relay's own.
    """
    return [sys.executable, "-m", name], Path(__file__).parents[2]
