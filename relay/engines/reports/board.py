"""Write the board: one self-contained HTML page of the whole project."""

import base64
import hashlib
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path

from relay import secrets
from relay.engines.reports.board_data import Row, board_data
from relay.engines.result import Result
from relay.engines.tasks.shared_tasks import with_shared_tasks
from relay.errors import Refused, RelayError
from relay.projection import templates
from relay.state.known_secrets import known_secrets
from relay.state.project import Project, Root, open_project
from relay.workspace import files

_SIGNATURE = b'<meta name="generator" content="relay">'
# The signature, the policy and the frame's name all lie within so many bytes.
_HEAD_BYTES = 2000
# No user's text can hold this, as the template escapes "<".
_PLACE_OF_THE_DATA = "<data>"
_ROWS_AT_ONCE = 200
# In the order in which they must run.
_SCRIPTS = (
    *("data", "elements", "times", "diff", "cards", "story", "task", "graph", "filter"),
    *("place", "page", "follow"),
)


@dataclass(frozen=True)
class Board(Result):
    """Where the page was written."""

    path: str


def board(root: Root, *, output: str | None = None) -> Board:
    """Write the page, or replace it in one step, so that a browser never reads half of it."""
    project = with_shared_tasks(open_project(root))
    if output:
        path = Path(output).resolve()
    else:
        project.run_state.create()
        path = project.run_state.board_page
    old_head = (files.read_bytes(path) or b"")[:_HEAD_BYTES]
    if old_head and _SIGNATURE not in old_head:
        raise Refused(f"{path} exists and is not a board.", "Name another file with --output.")
    files.replace(path, _page(project, old_head.decode(errors="replace")))
    return Board(path=str(path))


def renew_the_board(root: Root) -> None:
    """Write the board again if there is one, so that an open page follows. Failing is harmless."""
    with suppress(RelayError, OSError):
        if open_project(root).run_state.board_page.exists():
            board(root)


def _page(project: Project, old_head: str) -> bytes:
    known = known_secrets(project)
    made = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
    css, answer = _asset("style.css"), _asset("answer.js")
    js = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    # Only relay's own style and scripts apply, and the page can load nothing but itself.
    policy = (
        f"default-src 'none'; style-src {_hash(css)}; script-src {_hash(answer)} {_hash(js)}; "
        "frame-src 'self'; base-uri 'none'; form-action 'none'"
    )
    page = templates.render_source(
        templates.built_in("board.html"),
        "board.html",
        name=known.redact(project.name),
        made=made,
        policy=policy,
        frame_name=_frame_name(old_head, policy),
        data=_PLACE_OF_THE_DATA,
        css=css,
        answer=answer,
        js=js,
    )
    head, _, tail = page.encode(errors="replace").partition(_PLACE_OF_THE_DATA.encode())
    return b"".join([head, *_as_json(board_data(project, known), known), tail])


def _as_json(data: Mapping[str, Iterable[Row]], known: secrets.KnownSecrets) -> Iterator[bytes]:
    """Yield JSON that is safe in a script element, with secrets hidden.

    A few rows at a time, since all of them at once take several times the memory of their text.
    """
    from jinja2.utils import htmlsafe_json_dumps

    for position, (name, rows) in enumerate(data.items()):
        yield f'{"," if position else "{"}"{name}":['.encode()
        remaining, comma = iter(rows), b""
        while some := list(islice(remaining, _ROWS_AT_ONCE)):
            text = str(htmlsafe_json_dumps(some, separators=(",", ":")))[1:-1]
            yield comma + known.redact(text).encode()
            comma = b","
        yield b"]"
    yield b"}"


def _asset(name: str) -> str:
    return (templates.data_folder("templates") / "board" / name).read_text("utf-8")


def _hash(text: str) -> str:
    """Return the words with which a content security policy allows this style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _frame_name(old_head: str, policy: str) -> str:
    """Return the random name by which an open page asks this file for its data (`follow.js`).

    It is kept from the page that is replaced, unless that had other scripts.
    """
    old = re.search(r'<meta name="frame" content="([0-9a-f]{32})">', old_head)
    return old[1] if old and policy in old_head else uuid.uuid4().hex
