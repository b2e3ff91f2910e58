"""Read a file that the user names as input."""

import sys
from pathlib import Path
from typing import Any

from relay.documents import json_text
from relay.errors import RelayError
from relay.workspace import files

INPUT_LIMIT = 10 * files.MEGABYTE


def read_input(name: str) -> str:
    """A file's text, or with `-` that of standard input."""
    if name == "-":
        data: bytes | None = sys.stdin.buffer.read(INPUT_LIMIT + 1)
        if data and len(data) > INPUT_LIMIT:
            raise RelayError("The input is over the limit of 10 MB.", "Give less of it.")
    else:
        data = files.read_bytes(Path(name), INPUT_LIMIT)
    if data is None:
        raise RelayError(f"There is no file {name}.", "Check the path.")
    return files.decode(data, name)


def read_json(name: str) -> Any:
    return json_text.loads(read_input(name), name)
