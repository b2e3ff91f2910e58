"""Claude Code: `--output-format stream-json`, whose messages are also those of its transcripts."""

import re

from relay.agents.account import Cause, Step, ToolError
from relay.agents.readers.base import MOST_STEPS, EventReader, keep_newest
from relay.agents.readers.errors import tool_error
from relay.agents.readers.reset_times import timestamp
from relay.agents.readers.values import (
    Event,
    as_dict,
    as_dicts,
    as_integer,
    as_name,
    as_number,
    as_text,
    beginning,
    text_of,
    total,
    without_tagged,
)

_CAUSES: dict[str, Cause] = {
    "rate_limit": "limit",
    "billing_error": "limit",
    "authentication_failed": "login",
    "oauth_org_not_allowed": "login",
    "model_not_found": "unserved",
    "server_error": "outage",
    "overloaded": "outage",
}
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_MODEL_USAGE = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
_EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SUMMARY_PREAMBLE = r"\AThis session is being continued from a previous conversation[^\n]*"
# What Claude Code itself writes in the user's name.
_NOT_REQUESTS = ("<command-", "<local-command-", "<bash-", "<task-notification", "[Request interr")
_MOST_COUNTS = 256


class ClaudeOutput(EventReader):
    """Reads Claude Code's events."""

    def __init__(self) -> None:
        super().__init__()
        self._resets_at: float | None = None
        self._tokens_counted: dict[str, int] = {}
        self._steps: dict[str, Step] = {}

    def take(self, event: Event) -> None:
        self.account.session = as_name(event.get("session_id")) or self.account.session
        kind = event.get("type")
        if kind == "assistant":
            self._take_assistant(event)
        elif kind == "user":
            self._take_user(event)
        elif kind == "result":
            self._take_result(event)
        elif kind == "stream_event":
            self._take_partial_message(event)
        elif kind == "rate_limit_event":
            self._take_rate_limit(as_dict(event.get("rate_limit_info")))
        elif kind == "system" and event.get("subtype") == "api_retry":
            self._take_retry(event)

    def _take_assistant(self, event: Event) -> None:
        message = as_dict(event.get("message"))
        is_main_agent = not _is_subagents(event)
        if event.get("error") or event.get("isApiErrorMessage"):
            if is_main_agent:
                self.account.error = self._api_error(event, text_of(message.get("content")))
            return
        if message.get("model") == "<synthetic>":
            return
        self.model_answered()
        self._resets_at = None
        self._count_tokens(as_name(message.get("id")), message.get("usage"))
        if is_main_agent:
            self.add_words(text_of(message.get("content")))
        for block in as_dicts(message.get("content")):
            if block.get("type") == "tool_use":
                self._take_tool_use(block)

    def _take_partial_message(self, event: Event) -> None:
        """Count a message's output tokens, for which its own events come too early."""
        partial = as_dict(event.get("event"))
        if partial.get("type") == "message_delta":
            self._count_tokens(as_name(event.get("api_message_id")), partial.get("usage"))

    def _count_tokens(self, message_id: str, usage: object) -> None:
        """Add what is new in a message's usage, which several events give as it grows."""
        for kind in _USAGE:
            if (tokens := total(usage, kind)) is None:
                continue
            key = f"{message_id} {kind}"
            counted = self._tokens_counted.get(key, 0)
            self.add_tokens(max(0, tokens - counted))
            if message_id:
                keep_newest(self._tokens_counted, key, max(tokens, counted), _MOST_COUNTS)

    def _take_tool_use(self, block: Event) -> None:
        call_id, name = as_name(block.get("id")), as_name(block.get("name"))
        given = as_dict(block.get("input"))
        if name in ("Bash", "PowerShell"):
            self.begin_command(call_id, as_text(given.get("command")))
        elif name in _EDITING_TOOLS:
            path = as_name(given.get("file_path") or given.get("notebook_path"))
            self.begin_edit(call_id, [path])
        elif name == "TodoWrite":
            self.set_plan(given.get("todos"), "content")
        elif name == "TaskUpdate":
            self._update_step(given)
        else:
            self.begin_call(call_id, name)

    def _take_user(self, event: Event) -> None:
        content = as_dict(event.get("message")).get("content")
        for block in as_dicts(content):
            if block.get("type") == "tool_result":
                self._take_tool_result(block)
        if _is_subagents(event):
            return
        text = without_tagged(text_of(content), "system-reminder")
        if event.get("isCompactSummary") or re.match(_SUMMARY_PREAMBLE, text):
            self.account.summary = beginning(re.sub(_SUMMARY_PREAMBLE, "", text))
            return
        is_injected = event.get("isMeta") or event.get("isSynthetic")
        if text and not is_injected and not text.startswith(_NOT_REQUESTS):
            self.account.has_ended = False
            self.add_request(text)

    def _take_tool_result(self, block: Event) -> None:
        output, failed = text_of(block.get("content")), bool(block.get("is_error"))
        exit_code = None
        if failed and (stated := re.match(r"Exit code (\d{1,3})\b", output)):
            exit_code, output = int(stated[1]), output[stated.end() :]
        # Only the answer to TaskCreate has the number by which TaskUpdate names a step.
        if created := re.match(r"Task #(\d{1,9}) created successfully: (.*)", output):
            self._put_step(created[1], Step(text=beginning(created[2]), status="pending"))
        call_id = as_name(block.get("tool_use_id"))
        self.end_call(call_id, failed=failed, output=output, exit_code=exit_code)

    def _update_step(self, given: Event) -> None:
        number = as_name(given.get("taskId"))
        if step := self._steps.get(number):
            text = beginning(as_text(given.get("subject"))) or step.text
            status = as_name(given.get("status")) or step.status
            self._put_step(number, Step(text=text, status=status))

    def _put_step(self, number: str, step: Step) -> None:
        keep_newest(self._steps, number, step, MOST_STEPS)
        self.account.plan = [kept for kept in self._steps.values() if kept.status != "deleted"]

    def _take_rate_limit(self, limit: Event) -> None:
        """Note a limit that was reached. Other statuses only say how much is left."""
        if limit.get("status") == "rejected":
            self._resets_at = as_number(limit.get("resetsAt"))
            message = "Claude Code's usage limit was reached."
            self.retrying = tool_error(message, cause="limit", resets_at=self._resets_at)

    def _take_retry(self, event: Event) -> None:
        status, label = as_integer(event.get("error_status")), as_name(event.get("error"))
        cause = _CAUSES.get(label)
        if cause is None and status is None:  # No answer came at all.
            cause = "outage"
        message = f"It was retrying after an API error: {status or 'no answer'} {label}"
        self.retrying = tool_error(message, status=status, cause=cause, resets_at=self._resets_at)
        self.account.has_ended = False

    def _take_result(self, event: Event) -> None:
        self._take_totals(event)
        if not event.get("is_error"):
            self.add_words(as_text(event.get("result")))
            self.end_turn()
            return
        reasons = event.get("errors")
        message = as_text(event.get("result"))
        if isinstance(reasons, list):
            message = " ".join(map(as_text, reasons)) or message
        subtype = as_name(event.get("subtype"))
        if subtype == "error_max_budget_usd":
            error = tool_error(message, cause="budget")
        elif self.account.error:  # The message before the result names the cause more exactly.
            error = self.account.error
        elif event.get("api_error_status") or subtype == "success":  # Sic: an API failure.
            error = self._api_error(event, message)
        else:
            error = self.retrying or tool_error(message or subtype, cause="other")
        self.end_turn(error)

    def _take_totals(self, event: Event) -> None:
        # Unlike `usage`, `modelUsage` includes the subagents.
        models = as_dict(event.get("modelUsage")).values()
        tokens: int | None = sum(total(usage, *_MODEL_USAGE) or 0 for usage in models)
        tokens = tokens or total(event.get("usage"), *_USAGE)
        # At the cap on cost, the result reports no tokens although some were used.
        if tokens or self.account.tokens is None:
            self.account.tokens = tokens
        if (cost := as_number(event.get("total_cost_usd"))) is not None:
            self.account.cost = cost

    def _api_error(self, event: Event, message: str) -> ToolError:
        return tool_error(
            message,
            status=as_integer(event.get("api_error_status") or event.get("apiErrorStatus")),
            cause=_CAUSES.get(as_name(event.get("error"))),
            resets_at=self._resets_at,
            when=timestamp(as_name(event.get("timestamp"))),
        )


def _is_subagents(event: Event) -> bool:
    return bool(event.get("parent_tool_use_id") or event.get("isSidechain"))
