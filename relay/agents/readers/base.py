"""What all readers share: splitting output into events, and keeping the account small."""

import json
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from relay.agents.account import Account, Call, Step, ToolError
from relay.agents.readers.values import Event, as_dicts, as_name, as_text, beginning, end

T = TypeVar("T")

# Parsed JSON can take forty times the room of its text. Longer lines hold images or whole files.
LONGEST_LINE = 1024 * 1024
MOST_STEPS = 30
_OPENING_BRACE = ord("{")
_MOST_REQUESTS = 3
_MOST_COMMANDS = 8
_MOST_FAILURES = 3
_MOST_EDITED = 200
_MOST_OPEN_CALLS = 64


class Reader:
    """Is fed a tool's output in pieces of any size, and keeps its account up to date."""

    def __init__(self) -> None:
        self.account = Account()

    def feed(self, data: bytes) -> None:
        """Take the next piece of standard output."""
        raise NotImplementedError

    def feed_errors(self, data: bytes) -> None:
        """Take the next piece of standard error. Most tools say nothing there that cannot wait."""

    def finish(self, exit_code: int | None = None, stderr: str = "") -> Account:
        """Return the final account. `exit_code` is None if relay stopped the tool."""
        raise NotImplementedError


class _BegunCall(NamedTuple):
    """A call, and the files that it edits unless it fails."""

    call: Call
    paths: Sequence[str]


class EventReader(Reader):
    """Reads one JSON object to a line. A subclass says what each means, with the methods here."""

    def __init__(self) -> None:
        super().__init__()
        # The failure that the tool is retrying. It counts only if nothing comes after it.
        self.retrying: ToolError | None = None
        self.long_lines = 0
        self._line = bytearray()
        self._is_skipping_line = False
        self._calls: dict[str, _BegunCall] = {}

    def take(self, event: Event) -> None:
        """Bring the account up to date with one event. Unknown ones are skipped."""
        raise NotImplementedError

    def feed(self, data: bytes) -> None:
        *whole_lines, rest = data.split(b"\n")
        for piece in whole_lines:
            # Passing over plain text at once keeps a flood of short lines cheap.
            if self._line or self._is_skipping_line or _OPENING_BRACE in piece:
                self._extend_line(piece)
                self._end_line()
        self._extend_line(rest)

    def finish(self, exit_code: int | None = None, stderr: str = "") -> Account:
        self._end_line()
        self.close()
        if self.account.error is None and exit_code != 0:
            self.account.error = self.retrying
        self.account.is_final = True
        return self.account

    def close(self) -> None:
        """Settle what was waiting for a later event."""
        for begun in self._calls.values():
            if begun.call.outcome == "unanswered":  # The edit may well have been made.
                self.add_edits(begun.paths)

    def skip_to_next_line(self) -> None:
        """Drop the current line, as when the next piece does not follow on from the last."""
        self._line.clear()
        self._is_skipping_line = True

    def _extend_line(self, piece: bytes) -> None:
        if self._is_skipping_line:
            return
        if len(self._line) + len(piece) > LONGEST_LINE:
            self.long_lines += 1
            self.skip_to_next_line()
        else:
            self._line += piece

    def _end_line(self) -> None:
        line = self._line.strip()
        self._line.clear()
        self._is_skipping_line = False
        if not line.startswith(b"{"):
            return
        try:
            event = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            return
        self.take(event)

    def model_answered(self) -> None:
        """Note that the turn goes on, so that whatever went wrong before was overcome."""
        self.retrying = None
        self.account.error = None
        self.account.has_ended = self.account.is_stalled = False

    def end_turn(self, error: ToolError | None = None) -> None:
        self.retrying = None
        self.account.error = error
        self.account.has_ended = True

    def add_tokens(self, count: int | None) -> None:
        if count is not None:
            self.account.tokens = (self.account.tokens or 0) + count

    def add_words(self, text: str) -> None:
        self.account.last_words = beginning(text) or self.account.last_words

    def add_request(self, text: str) -> None:
        if request := beginning(text):
            _move_to_end(self.account.requests, request, _MOST_REQUESTS)

    def add_edits(self, paths: Sequence[str]) -> None:
        for path in filter(None, paths[-_MOST_EDITED:]):
            _move_to_end(self.account.edited, path, _MOST_EDITED)

    def set_plan(self, steps: object, text_key: str) -> None:
        self.account.plan = [
            Step(text=beginning(as_text(step.get(text_key))), status=as_name(step.get("status")))
            for step in as_dicts(steps)[:MOST_STEPS]
        ]

    def begin_command(self, call_id: str, command: str) -> None:
        if call := self.begin_call(call_id, command):
            self.account.commands.append(call)
            del self.account.commands[:-_MOST_COMMANDS]

    def begin_edit(self, call_id: str, paths: Sequence[str]) -> None:
        paths = paths[-_MOST_EDITED:]
        self.begin_call(call_id, f"edit {', '.join(paths)}", paths)

    def begin_call(self, call_id: str, text: str, paths: Sequence[str] = ()) -> Call | None:
        """Note a call, and return it if it is new. Some tools repeat it as its status changes."""
        known = self._calls.get(call_id)
        call = Call(text=beginning(text))
        if known and known.call.text == call.text:
            return None
        keep_newest(self._calls, call_id, _BegunCall(call, paths), _MOST_OPEN_CALLS)
        return call

    def end_call(
        self, call_id: str, *, failed: bool, output: str = "", exit_code: int | None = None
    ) -> None:
        begun = self._calls.get(call_id)
        if begun is None or begun.call.outcome != "unanswered":
            return
        call = begun.call
        call.exit_code = exit_code
        if failed or exit_code:
            call.outcome = "failed"
            call.output = end(output)
            _move_to_end(self.account.failures, call, _MOST_FAILURES)
        else:
            call.outcome = "finished"
            self.add_edits(begun.paths)

    def unanswered_calls(self) -> list[str]:
        calls = [begun.call for begun in self._calls.values()]
        return [call.text for call in calls if call.outcome == "unanswered"]


def keep_newest(table: dict[str, T], key: str, value: T, most: int) -> None:
    """Store a value, and forget the oldest if there are then too many."""
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def _move_to_end(items: list[T], item: T, most: int) -> None:
    if item in items:
        items.remove(item)
    items.append(item)
    del items[:-most]
