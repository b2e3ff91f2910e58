"""Any agent that speaks the Agent Client Protocol: the messages that it sends to its client."""

import json
import re
import shlex
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from relay.agents.account import Cause, ToolError
from relay.agents.readers.base import EventReader, keep_newest
from relay.agents.readers.errors import tool_error
from relay.agents.readers.values import (
    KEPT_CHARACTERS,
    Event,
    as_dict,
    as_dicts,
    as_integer,
    as_name,
    as_number,
    as_text,
    total,
)

AUTH_REQUIRED = -32000
_CAUSES: dict[int | None, Cause] = {-32003: "limit", -32004: "outage"}
_STOPS: dict[str, Cause] = {"max_tokens": "overflow", "refusal": "other"}
_MOST_CALLS = 64
# The protocol does not name a tool's arguments. These are the names that stand for a place.
_PLACE = re.compile(
    r"(path|dir|directory|cwd|file|file_?name|^(source|destination|from|to))s?$", re.I
)


@dataclass(frozen=True)
class ToolCall:
    """An agent's use of one of its tools. `kind` is the protocol's, such as "edit"."""

    id: str
    kind: str
    name: str
    title: str
    paths: tuple[str, ...]
    # The shell line, for the kind "execute".
    command: str


class ToolCalls:
    """The newest calls. Each message about one holds only the fields that have changed."""

    def __init__(self) -> None:
        self._fields: dict[str, Event] = {}

    def is_new(self, call_id: str) -> bool:
        return call_id not in self._fields

    def update(self, changed: Event) -> ToolCall:
        """Take one message's fields, and return the call as it now stands."""
        call_id = as_name(changed.get("toolCallId"))
        fields = self._fields.get(call_id, {}) | {key: one for key, one in changed.items() if one}
        keep_newest(self._fields, call_id, fields, _MOST_CALLS)
        given, title = as_dict(fields.get("rawInput")), as_text(fields.get("title"))
        places = [*as_dicts(fields.get("locations")), *as_dicts(fields.get("content")), given]
        named = [one for place in places for key, one in place.items() if _PLACE.search(key)]
        paths = [path for one in named for path in (one if isinstance(one, list) else [one])]
        return ToolCall(
            id=call_id,
            kind=as_name(fields.get("kind")),
            name=as_name(fields.get("name")),
            title=title,
            paths=tuple(dict.fromkeys(filter(None, map(_as_path, paths)))),
            # The protocol has no field for it. Agents that do not show their input use the title.
            command=_shell_line(given.get("command") or given.get("cmd")) or title.strip("`"),
        )


def _as_path(value: object) -> str:
    text = as_text(value)
    return unquote(urlsplit(text).path) if text.startswith("file://") else text


def _shell_line(command: object) -> str:
    if not isinstance(command, list):
        return as_text(command)
    words = list(map(as_text, command))
    is_a_script = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
    return words[2] if is_a_script else shlex.join(words)


class AcpOutput(EventReader):
    """Reads the messages that relay's client has passed on."""

    def __init__(self) -> None:
        super().__init__()
        self._tool_calls = ToolCalls()
        self._agent = ""
        self._has_used_a_tool = False
        # What it has said since its last call, and the newest piece of that.
        self._words = self._last_piece = ""

    def take(self, event: Event) -> None:
        params, result = as_dict(event.get("params")), as_dict(event.get("result"))
        if event.get("method") == "session/update":
            self._take_update(as_dict(params.get("update")))
        elif event.get("method") == "session/request_permission":
            self._take_call(as_dict(params.get("toolCall")))
        elif "error" in event:
            self.end_turn(self._error_in(as_dict(event["error"])))
        elif "stopReason" in result:
            self._take_end_of_turn(result)
        elif "sessionId" in result:
            self.account.session = as_name(result["sessionId"])
            self.model_answered()  # It may have asked for a login first.
        elif "agentInfo" in result:
            self._agent = as_name(as_dict(result["agentInfo"]).get("name"))

    def _take_update(self, update: Event) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            self.model_answered()
            self._last_piece = as_text(as_dict(update.get("content")).get("text"))
            self._words = (self._words + self._last_piece)[: 2 * KEPT_CHARACTERS]
            self.add_words(self._words)
        elif kind in ("tool_call", "tool_call_update"):
            self._take_call(update)
        elif kind == "plan":
            self.set_plan(update.get("entries"), "content")
        elif kind == "usage_update":
            self._take_usage(update)

    def _take_call(self, fields: Event) -> None:
        self.model_answered()
        self._has_used_a_tool, self._words, self._last_piece = True, "", ""
        call, status = self._tool_calls.update(fields), fields.get("status")
        if status in (None, "pending") and not (call.paths or fields.get("rawInput")):
            return  # What it will do may not be known yet.
        if call.kind == "execute":
            self.begin_command(call.id, call.command)
        elif call.kind in ("edit", "delete", "move"):
            self.begin_edit(call.id, call.paths)
        else:
            self.begin_call(call.id, call.title)
        if status in ("completed", "failed"):
            texts = [as_dict(one.get("content")) for one in as_dicts(fields.get("content"))]
            output = "\n".join(as_text(text.get("text")) for text in texts)
            self.end_call(call.id, failed=status == "failed", output=output)

    def _take_usage(self, update: Event) -> None:
        """Take the session's cost and tokens so far. `used` is only the size of the context."""
        cost = as_dict(update.get("cost"))
        if cost.get("currency") == "USD":
            self.account.cost = as_number(cost.get("amount"))
        self._take_tokens(update.get("cumulativeUsage"))

    def _take_tokens(self, usage: object) -> None:
        """Take a count of tokens, which is for the whole session so far."""
        if (tokens := total(usage, "totalTokens")) is not None:
            self.account.tokens = max(tokens, self.account.tokens or 0)

    def _take_end_of_turn(self, result: Event) -> None:
        self._take_tokens(result.get("usage"))
        self.end_turn(self._failure_at(as_name(result["stopReason"])))
        self._words = self._last_piece = ""

    def _failure_at(self, stop_reason: str) -> ToolError | None:
        if cause := _STOPS.get(stop_reason):
            return tool_error(f"It stopped for the reason {stop_reason}.", cause=cause)
        # Copilot sends its own errors as text, each in one piece, and then ends the turn as usual.
        if self._agent == "Copilot" and self._last_piece.startswith("Error: "):
            return tool_error(self._last_piece)
        if not self._has_used_a_tool:  # Others may do the like, in words that relay cannot tell.
            return tool_error(f"It used no tool, and said: {self._words}", cause="other")
        return None

    def _error_in(self, error: Event) -> ToolError:
        code, message = as_integer(error.get("code")), as_text(error.get("message"))
        if data := error.get("data"):
            message += f" {json.dumps(data, ensure_ascii=False)}"
        # Within a session, that code is also JSON-RPC's usual one for any error.
        if code == AUTH_REQUIRED and not self.account.session:
            return tool_error(message, cause="login")
        # Gemini CLI gives the HTTP status as the code.
        status = code if code and 400 <= code < 600 else None
        return tool_error(message, status=status, cause=_CAUSES.get(code))
