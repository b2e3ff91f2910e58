"""Gemini CLI's transcripts: `tmp/PROJECT/chats/session-TIME-ID.jsonl`."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from relay.agents.readers.base import keep_newest
from relay.agents.readers.errors import tool_error
from relay.agents.readers.gemini import GeminiOutput, users_words
from relay.agents.readers.reset_times import timestamp
from relay.agents.readers.transcripts.base import TranscriptReader, tools_home
from relay.agents.readers.values import (
    Event,
    as_dict,
    as_dicts,
    as_name,
    as_text,
    beginning,
    text_of,
)

_MOST_UNSORTED = 50


class GeminiTranscript(TranscriptReader, GeminiOutput):
    """Reads Gemini's transcript, which repeats a message as its calls change, and has no limits."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # The user's messages since the model last answered, by id. One may prove to be a summary.
        self._unsorted: dict[str, str] = {}
        self._is_replaying = False

    @classmethod
    def paths_for(cls, folder: Path) -> Iterable[Path]:
        for known, name in _project_names().items():
            if Path(known).is_relative_to(folder):
                yield from (_home() / "tmp" / name / "chats").glob("session-*.jsonl")

    def may_be_of(self, folder: Path) -> bool:
        return _project_names().get(str(folder)) == self.path.parent.parent.name

    def take(self, event: Event) -> None:
        kind = event.get("type")
        if "projectHash" in event and not self.folder:
            self.account.session = as_name(event.get("sessionId"))
            self.folder = self._folder_of(as_name(event["projectHash"]))
            self.is_subagents = event.get("kind") == "subagent"
        elif kind == "user":
            self._take_user(event)
        elif kind == "gemini":
            self._take_answer(event)
        elif kind == "error":
            when = timestamp(as_name(event.get("timestamp")))
            self.end_turn(tool_error(text_of(event.get("content")), when=when))
        elif isinstance(removed := as_dict(event.get("$patch")).get("removeIds"), list):
            self._take_removal(removed)

    def _folder_of(self, project_hash: str) -> str:
        """Return the folder in Gemini's list of projects that has the header's hash."""
        by_place = ""
        for folder, name in _project_names().items():
            if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == project_hash:
                return folder
            if name == self.path.parent.parent.name:
                by_place = folder
        return by_place

    def _take_user(self, event: Event) -> None:
        self.has_messages = self.has_messages or bool(event.get("content"))
        self.account.has_ended = False
        text = beginning(users_words(text_of(event.get("content"))))
        if text and not text.startswith("System: "):
            keep_newest(self._unsorted, as_name(event.get("id")), text, _MOST_UNSORTED)

    def _take_answer(self, event: Event) -> None:
        # Gemini writes some messages in the model's name, as when it rebuilds the history.
        if isinstance(event.get("content"), list) and not event.get("model"):
            self._is_replaying = True
            return
        self.has_messages = True
        self._accept_requests()
        self.model_answered()
        self.add_words(text_of(event.get("content")))
        calls = as_dicts(event.get("toolCalls"))
        self.account.has_ended = not calls
        for call in calls:
            call_id, status = as_name(call.get("id")), call.get("status")
            self.begin_tool(call_id, as_name(call.get("name")), as_dict(call.get("args")))
            if status in ("success", "error", "cancelled"):
                self.end_tool(call_id, failed=status != "success", output=_output(call))

    def _take_removal(self, removed: list[object]) -> None:
        """Find a compaction's summary: the user's message that stays when the old turns go."""
        kept = [message_id for message_id in self._unsorted if message_id not in removed]
        if kept and self._is_replaying:
            self.account.summary = self._unsorted.pop(kept[0])
        self._accept_requests()

    def _accept_requests(self) -> None:
        for text in self._unsorted.values():
            if text != self.account.summary:
                self.add_request(text)
        self._unsorted.clear()
        self._is_replaying = False

    def close(self) -> None:
        self._accept_requests()
        super().close()


def _output(call: Event) -> str:
    for part in as_dicts(call.get("result")):
        response = as_dict(as_dict(part.get("functionResponse")).get("response"))
        if text := as_text(response.get("error")) or as_text(response.get("output")):
            return text
    return ""


def _home() -> Path:
    # Unlike the other tools' variables, this one stands for the user's home.
    return tools_home("GEMINI_CLI_HOME", "~") / ".gemini"


def _project_names() -> dict[str, str]:
    """For each folder that Gemini was started in, the name of its folder under `tmp`."""
    path = _home() / "projects.json"
    try:
        listed = as_dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    names = as_dict(listed.get("projects")) or listed
    return {os.path.normpath(folder): name for folder, name in names.items() if as_name(name)}
