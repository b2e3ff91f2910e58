"""Turn an exception into a result, and keep a crash log of one that relay did not expect.

Every refusal passes through here, so what only a crash needs is imported late.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from relay import __version__, secrets
from relay.engines.result import Result
from relay.errors import RelayError, from_os_error
from relay.workspace import files

# How a sandbox's refusal reads on Linux, and on macOS.
_REFUSED_WRITE = ("read-only", "operation not permitted")


def is_debugging() -> bool:
    return os.environ.get("RELAY_DEBUG") == "1"


def report(error: Exception, *, command: Sequence[str], root: str | None) -> Result:
    """The result to show in place of a traceback. `root` is any folder in the project."""
    if is_debugging():
        import logging

        # With no handler configured, `logging` prints errors on stderr.
        logging.getLogger("relay").error("%s", _log_entry(error, command))

    if isinstance(error, OSError):
        error = from_os_error(error)
    if isinstance(error, RelayError):
        fix = sandbox_advice(error.message) or error.fix
        return Result(status=error.status, message=secrets.redact(error.message), fix=fix)

    if path := _write_crash_log(error, command, root):
        fix = f"Report this, with the traceback in {path}"
    else:
        fix = "Repeat the command with RELAY_DEBUG=1, and report the traceback."
    message = f"relay failed unexpectedly: {type(error).__name__}: {secrets.redact(str(error))}"
    return Result(status="error", message=message, fix=fix)


def sandbox_advice(message: str) -> str:
    """What to do if the failure is a write that the calling tool's sandbox refused; else ""."""
    if not any(words in message.lower() for words in _REFUSED_WRITE):
        return ""
    from relay import agents

    tool = agents.detect()
    return tool.sandbox_advice if tool else ""


def _log_entry(error: Exception, command: Sequence[str]) -> str:
    """The time, versions, command and traceback, with secrets redacted."""
    import logging
    import shlex

    # Redact before quoting, which could break up a secret's shape.
    command_line = shlex.join(secrets.redact(word) for word in command)
    python = sys.version.split()[0]
    record = logging.makeLogRecord(
        {
            "msg": f"relay {__version__}, Python {python}, {sys.platform}\nCommand: {command_line}",
            "exc_info": (type(error), error, error.__traceback__),
        }
    )
    return secrets.redact(logging.Formatter("%(asctime)s %(message)s").format(record))


def _write_crash_log(error: Exception, command: Sequence[str], root: str | None) -> Path | None:
    """Write in the project, or else in the user's log folder. None if neither can be done."""
    # No failure here, not even of an import, may hide the error that is being reported.
    with suppress(Exception):
        from relay.state.project import Project, find_root

        if project_root := find_root(root):
            path = Project(project_root).run_state.new_log(_log_name(error))
            return _write(path, _log_entry(error, command))
    with suppress(Exception):
        from platformdirs import user_log_path

        path = user_log_path("relay", appauthor=False) / _log_name(error)
        return _write(path, _log_entry(error, command))
    return None


def _log_name(error: Exception) -> str:
    """Named for where it was raised, so that a hook that fails on every edit leaves one file."""
    import traceback

    frames = traceback.format_tb(error.__traceback__)
    return f"crash-{files.digest(frames)[:8]}.log"


def _write(path: Path, entry: str) -> Path:
    files.replace(path, f"{entry}\n".encode(errors="backslashreplace"), 0o600)
    return path
