"""What the reader of a transcript must tell, besides the account."""

import os
from collections.abc import Iterable
from pathlib import Path

from relay.agents.readers.base import EventReader


class TranscriptReader(EventReader):
    """Reads the file in which a tool keeps one conversation."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        # Where the tool was started, once a record has told.
        self.folder = ""
        self.is_subagents = False
        # Whether any record was a message. If none was, the format may have changed.
        self.has_messages = False

    @classmethod
    def paths_for(cls, folder: Path) -> Iterable[Path]:
        """The files that may be of sessions in this folder. Only their content says for sure."""
        raise NotImplementedError

    def may_be_of(self, folder: Path) -> bool:
        """Whether the file's place alone suggests the folder, for one that cannot be read."""
        return False


def tools_home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
