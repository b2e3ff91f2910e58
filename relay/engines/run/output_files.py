"""Keep each attempt's prompt and output in `.relay/run/output/`, in a bounded space."""

import codecs
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

from relay.engines.run.agent import Commission
from relay.secrets import KnownSecrets
from relay.secrets.streams import StreamRedactor
from relay.state.project import Project
from relay.state.run_history import forget_output
from relay.workspace.files import MEGABYTE

_BYTES_KEPT = 16 * MEGABYTE
_DAYS_KEPT = 14
# As much as a pipe holds. Each read sets this much memory aside while it waits.
_BYTES_AT_A_TIME = 64 * 1024


def next_attempt_path(project: Project, commission: Commission, agent: str) -> Path:
    """The path, less a suffix, of the files of a new attempt."""
    project.run_state.create()
    folder = project.run_state.output_folder(commission.name)
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)  # What an agent prints may hold secrets that relay cannot recognise.
    name = f"{len(list(folder.glob('*.prompt.md'))) + 1:02}-{agent}"
    return folder / (name if commission.role == "author" else f"{name}-{commission.role}")


def copy_stream(
    stream: BufferedReader, path: Path, listener: Callable[[bytes], None], known: KnownSecrets
) -> None:
    """Copy a pipe to a file until it closes, with its secrets hidden."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    redactor = StreamRedactor(known)
    with stream:
        while data := stream.read1(_BYTES_AT_A_TIME):
            listener(data)
            _append(path, redactor.feed(decoder.decode(data)))
    _append(path, redactor.finish())


def _append(path: Path, text: str) -> None:
    """Add text to a file. One that has grown too long moves to `NAME.older` first."""
    if not text:
        return
    # On a full disk, the agent must still not be left waiting on its pipe.
    with suppress(OSError):
        if path.exists() and path.stat().st_size > _BYTES_KEPT:
            path.replace(f"{path}.older")
        with path.open("ab") as copy:
            copy.write(text.encode())


def delete_old_output(project: Project) -> None:
    for task in project.run_state.tasks_with_output():
        folder, known = project.run_state.output_folder(task), project.find_task(task)
        is_old = time.time() - folder.stat().st_mtime > _DAYS_KEPT * 24 * 60 * 60
        if is_old and (known is None or known.finished):
            shutil.rmtree(folder, ignore_errors=True)
            forget_output(project, folder)
