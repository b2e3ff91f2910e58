"""Claude Code's transcripts: `projects/FOLDER/ID.jsonl`."""

import re
from collections.abc import Iterable
from pathlib import Path

from relay.agents.readers.claude import ClaudeOutput
from relay.agents.readers.transcripts.base import TranscriptReader, tools_home
from relay.agents.readers.values import Event, as_dict, as_dicts, as_name

# A longer name is cut here, and a hash is added.
_LONGEST_SLUG = 200


class ClaudeTranscript(TranscriptReader, ClaudeOutput):
    """Reads Claude Code's transcript, which has the same messages as its output, but no result."""

    @classmethod
    def paths_for(cls, folder: Path) -> Iterable[Path]:
        # The names of the folders below this one begin in the same way.
        home = tools_home("CLAUDE_CONFIG_DIR", "~/.claude")
        return home.glob(f"projects/{_slug(folder)[:_LONGEST_SLUG]}*/*.jsonl")

    def may_be_of(self, folder: Path) -> bool:
        return self.path.parent.name == _slug(folder)

    def take(self, event: Event) -> None:
        if not self.folder and event.get("sessionId") and (folder := as_name(event.get("cwd"))):
            self.folder = folder
            self.is_subagents = bool(event.get("isSidechain"))
        self.account.session = as_name(event.get("sessionId")) or self.account.session
        message = as_dict(event.get("message"))
        if event.get("type") not in ("user", "assistant") or not message.get("content"):
            return
        self.has_messages = True
        super().take(event)
        if event["type"] == "assistant" and not event.get("isSidechain"):
            self.account.has_ended = _ends_a_turn(message)


def _ends_a_turn(message: Event) -> bool:
    kinds = [block.get("type") for block in as_dicts(message.get("content"))]
    return "text" in kinds and "tool_use" not in kinds and message.get("stop_reason") != "tool_use"


def _slug(folder: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))
