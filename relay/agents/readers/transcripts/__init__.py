"""Find and read the transcripts that coding tools keep. They can be of any size."""

import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from relay.agents.readers.base import LONGEST_LINE
from relay.agents.readers.transcripts.base import TranscriptReader
from relay.agents.readers.transcripts.claude import ClaudeTranscript
from relay.agents.readers.transcripts.codex import CodexTranscript
from relay.agents.readers.transcripts.gemini import GeminiTranscript

_READERS: dict[str, type[TranscriptReader]] = {
    "claude": ClaudeTranscript,
    "codex": CodexTranscript,
    "gemini": GeminiTranscript,
}
_BLOCK = 64 * 1024
# How far to look for the record that names the folder. A pasted image may come before it.
_LONGEST_OPENING = 32 * LONGEST_LINE
# Codex keeps the sessions of all folders together, and each must be opened to tell.
_MOST_OPENED = 1000


class Transcript(NamedTuple):
    """What a transcript's opening says of it. With no `folder`, it could not be understood."""

    path: Path
    modified: float
    tool: str = ""
    folder: str = ""
    session: str = ""


def at_path(path: Path) -> Transcript | None:
    """The transcript of whichever tool wrote it. None if that is no regular file."""
    modified = _modified(path)
    if modified is None:
        return None
    for tool, reader_class in _READERS.items():
        reader = reader_class(path)
        _read_opening(reader)
        if reader.folder:
            return Transcript(path, modified, tool, reader.folder, reader.account.session)
    return Transcript(path, modified)


def near(folder: Path, since: float = 0) -> Iterator[Transcript]:
    """Yield the transcripts that may be a folder's, newest first. Check each one's `folder`."""
    found = []
    for tool, reader_class in _READERS.items():
        for path, modified in _regular_files(reader_class.paths_for(folder)):
            if modified >= since:
                found.append((modified, tool, path))
    for modified, tool, path in sorted(found, reverse=True)[:_MOST_OPENED]:
        reader = _READERS[tool](path)
        _read_opening(reader)
        if not reader.is_subagents and (reader.folder or reader.may_be_of(folder)):
            yield Transcript(path, modified, tool, reader.folder, reader.account.session)


def read(transcript: Transcript, last_bytes: int | None = None) -> TranscriptReader:
    """Read a whole transcript, or only its end. Raises OSError."""
    reader = _READERS[transcript.tool](transcript.path)
    reader.account.session = transcript.session
    with transcript.path.open("rb") as stream:
        size = transcript.path.stat().st_size
        if last_bytes and size > last_bytes:
            stream.seek(size - last_bytes)
            reader.skip_to_next_line()
        while block := stream.read(_BLOCK):
            reader.feed(block)
    reader.feed(b"\n")  # The last line may lack its end.
    reader.close()
    return reader


def _read_opening(reader: TranscriptReader) -> None:
    with suppress(OSError), reader.path.open("rb") as stream:
        while not reader.folder and stream.tell() < _LONGEST_OPENING:
            line = stream.readline(_BLOCK)
            reader.feed(line or b"\n")
            if not line:
                return


def _regular_files(paths: Iterable[Path]) -> Iterator[tuple[Path, float]]:
    with suppress(OSError, ValueError):  # A folder that may not be listed has nothing for us.
        for path in paths:
            if (modified := _modified(path)) is not None:
                yield path, modified


def _modified(path: Path) -> float | None:
    """Return when a regular file changed. A link may lead anywhere, and a pipe may never end."""
    try:
        status = path.lstat()
    except (OSError, ValueError):
        return None
    return status.st_mtime if stat.S_ISREG(status.st_mode) else None
