"""How a scripted step looks on the wire, in the API that each coding client speaks.

The failures are imitations, put together from what the clients parse. No real service was asked.
"""

import json
import time
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from model_steps import CallRelay, CallTool, Fail, Reply, Run, Say, Write

Json = dict[str, Any]
STATUS_OF_FAILURE = {"usage limit": 429, "401": 401, "500": 500}


@dataclass(frozen=True)
class HttpResponse:
    body: str
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ToolCall:
    name: str
    # A string is for a tool that takes free text.
    arguments: Json | str


class Api(ABC):
    """One vendor's API, with the names that its client gives to its tools."""

    # How the path of a request for the model's answer ends.
    endpoints: tuple[str, ...]
    # What the client puts before the name of a tool of relay's MCP server.
    relay_prefix: str

    @abstractmethod
    def tool_names(self, request: Json) -> list[str]:
        """The tools that the request offers. One for a title or a summary offers none."""

    @abstractmethod
    def tool_results(self, request: Json) -> list[str]:
        """What the client reports of each tool call so far, oldest first."""

    @abstractmethod
    def write(self, step: Write) -> ToolCall: ...

    @abstractmethod
    def run(self, step: Run) -> ToolCall: ...

    @abstractmethod
    def answer(self, step: Reply, request: Json, path: str) -> HttpResponse: ...

    @abstractmethod
    def refuse(self, step: Fail) -> HttpResponse: ...

    def tool_call(self, step: Reply) -> ToolCall | None:
        if isinstance(step, Write):
            return self.write(step)
        if isinstance(step, Run):
            return self.run(step)
        if isinstance(step, CallRelay):
            return ToolCall(self.relay_prefix + step.tool, step.arguments)
        if isinstance(step, CallTool):
            return ToolCall(step.tool, step.arguments)
        return None


class AnthropicMessages(Api):
    endpoints = ("/messages",)
    relay_prefix = "mcp__relay__"

    def tool_names(self, request: Json) -> list[str]:
        return [tool["name"] for tool in request.get("tools", [])]

    def tool_results(self, request: Json) -> list[str]:
        results = []
        for message in request["messages"]:
            if isinstance(message["content"], str):
                continue
            for block in message["content"]:
                if block["type"] == "tool_result":
                    results.append(text_in(block.get("content", "")))
        return results

    def write(self, step: Write) -> ToolCall:
        return ToolCall("Write", {"file_path": step.path, "content": step.content})

    def run(self, step: Run) -> ToolCall:
        return ToolCall("Bash", {"command": step.command})

    def answer(self, step: Reply, request: Json, path: str) -> HttpResponse:
        opening = {
            "id": _new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            # As in the real API, the count of output tokens is complete only at the end.
            "usage": {"input_tokens": step.input_tokens, "output_tokens": 1},
        }
        events: list[Json] = [{"type": "message_start", "message": opening}]
        words = _words(step)
        if words:
            empty_text = {"type": "text", "text": ""}
            events += self._block(0, empty_text, {"type": "text_delta", "text": words})
        stop_reason = "end_turn"
        call = self.tool_call(step)
        if call:
            stop_reason = "tool_use"
            use = {"type": "tool_use", "id": _new_id("toolu"), "name": call.name, "input": {}}
            arguments = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
            events += self._block(1 if words else 0, use, arguments)
        closing = {
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": step.output_tokens},
        }
        return _event_stream([*events, closing, {"type": "message_stop"}])

    def _block(self, index: int, empty: Json, content: Json) -> list[Json]:
        return [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": content},
            {"type": "content_block_stop", "index": index},
        ]

    def refuse(self, step: Fail) -> HttpResponse:
        headers = {}
        if step.kind == "usage limit":
            error = {"type": "rate_limit_error", "message": "The account is at its rate limit."}
            headers = {
                "retry-after": str(step.resets_in_seconds),
                "anthropic-ratelimit-unified-status": "rejected",
                "anthropic-ratelimit-unified-reset": str(_reset_time(step)),
                "anthropic-ratelimit-unified-representative-claim": "five_hour",
            }
        elif step.kind == "401":
            error = {"type": "authentication_error", "message": "invalid x-api-key"}
        else:
            error = {"type": "api_error", "message": "Internal server error"}
        body = json.dumps({"type": "error", "error": error})
        return HttpResponse(body, STATUS_OF_FAILURE[step.kind], headers=headers)


class OpenAiResponses(Api):
    endpoints = ("/responses",)
    relay_prefix = "mcp__relay__"

    def tool_names(self, request: Json) -> list[str]:
        # Tools may be listed at the top, in an item of the input, or in a namespace in either.
        unread = [request, *request["input"]]
        names = []
        while unread:
            for tool in unread.pop().get("tools", []):
                names.append(tool.get("name") or tool["type"])
                unread.append(tool)
        return names

    def tool_results(self, request: Json) -> list[str]:
        items = request["input"]
        return [text_in(item["output"]) for item in items if "output" in item]

    def write(self, step: Write) -> ToolCall:
        patch = ["*** Begin Patch", f"*** Add File: {step.path}"]
        patch += [f"+{line}" for line in step.content.splitlines()]
        return ToolCall("apply_patch", "\n".join([*patch, "*** End Patch"]))

    def run(self, step: Run) -> ToolCall:
        # Codex would otherwise return after a few seconds, with the command still running.
        return ToolCall("exec_command", {"cmd": step.command, "yield_time_ms": 30_000})

    def answer(self, step: Reply, request: Json, path: str) -> HttpResponse:
        items: list[Json] = []
        if _words(step):
            content = [{"type": "output_text", "text": _words(step)}]
            items.append(
                {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
            )
        call = self.tool_call(step)
        if call:
            items.append(self._call_item(call, request))
        response_id = _new_id("resp")
        usage = {
            "input_tokens": step.input_tokens,
            "output_tokens": step.output_tokens,
            "total_tokens": step.input_tokens + step.output_tokens,
        }
        events: list[Json] = [{"type": "response.created", "response": {"id": response_id}}]
        events += [{"type": "response.output_item.done", "item": item} for item in items]
        events += [{"type": "response.completed", "response": {"id": response_id, "usage": usage}}]
        return _event_stream(events)

    def _call_item(self, call: ToolCall, request: Json) -> Json:
        offered = self.tool_names(request)
        if "exec" in offered and call.name.removeprefix(self.relay_prefix) not in offered:
            # Codex gives some models one tool, `exec`, whose JavaScript calls all the others.
            wait = '// @exec: {"yield_time_ms": 120000}'
            script = f"text(await tools.{call.name}({json.dumps(call.arguments)}));"
            call = ToolCall("exec", f"{wait}\n{script}")
        item = {"id": _new_id("item"), "call_id": _new_id("call"), "name": call.name}
        if isinstance(call.arguments, str):
            return item | {"type": "custom_tool_call", "input": call.arguments}
        if call.name.startswith(self.relay_prefix):
            item |= {"namespace": "mcp__relay", "name": call.name.removeprefix(self.relay_prefix)}
        return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}

    def refuse(self, step: Fail) -> HttpResponse:
        return _openai_refusal(step)


class OpenAiChat(Api):
    endpoints = ("/chat/completions",)
    relay_prefix = "relay_"

    def tool_names(self, request: Json) -> list[str]:
        return [tool["function"]["name"] for tool in request.get("tools", [])]

    def tool_results(self, request: Json) -> list[str]:
        messages = request["messages"]
        return [text_in(message["content"]) for message in messages if message["role"] == "tool"]

    def write(self, step: Write) -> ToolCall:
        return ToolCall("write", {"filePath": step.path, "content": step.content})

    def run(self, step: Run) -> ToolCall:
        return ToolCall("bash", {"command": step.command, "description": "A scripted command"})

    def answer(self, step: Reply, request: Json, path: str) -> HttpResponse:
        message: Json = {"role": "assistant", "content": _words(step)}
        finish_reason = "stop"
        call = self.tool_call(step)
        if call:
            finish_reason = "tool_calls"
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            message["tool_calls"] = [
                {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
            ]
        chunk = {
            "id": _new_id("chatcmpl"),
            "object": "chat.completion.chunk",
            "model": request["model"],
            "choices": [{"index": 0, "delta": message, "finish_reason": finish_reason}],
            "usage": {
                "prompt_tokens": step.input_tokens,
                "completion_tokens": step.output_tokens,
                "total_tokens": step.input_tokens + step.output_tokens,
            },
        }
        return _event_stream([chunk], ending="data: [DONE]\n\n")

    def refuse(self, step: Fail) -> HttpResponse:
        return _openai_refusal(step)


class OpenAiChatForCopilot(OpenAiChat):
    relay_prefix = "relay-"

    def write(self, step: Write) -> ToolCall:
        return ToolCall("create", {"path": step.path, "file_text": step.content})


class GeminiGenerateContent(Api):
    endpoints = (":streamGenerateContent", ":generateContent")
    relay_prefix = "mcp_relay_"

    def tool_names(self, request: Json) -> list[str]:
        names = []
        for group in request.get("tools", []):
            names += [function["name"] for function in group.get("functionDeclarations", [])]
        return names

    def tool_results(self, request: Json) -> list[str]:
        results = []
        for message in request["contents"]:
            for part in message["parts"]:
                if "functionResponse" in part:
                    results.append(text_in(part["functionResponse"]["response"]))
        return results

    def write(self, step: Write) -> ToolCall:
        return ToolCall("write_file", {"file_path": step.path, "content": step.content})

    def run(self, step: Run) -> ToolCall:
        return ToolCall("run_shell_command", {"command": step.command})

    def answer(self, step: Reply, request: Json, path: str) -> HttpResponse:
        parts: list[Json] = []
        if _words(step):
            parts.append({"text": _words(step)})
        call = self.tool_call(step)
        if call:
            parts.append({"functionCall": {"name": call.name, "args": call.arguments}})
        response = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": step.input_tokens,
                "candidatesTokenCount": step.output_tokens,
                "totalTokenCount": step.input_tokens + step.output_tokens,
            },
        }
        if path.endswith(":generateContent"):
            return HttpResponse(json.dumps(response))
        return _event_stream([response])

    def refuse(self, step: Fail) -> HttpResponse:
        error: Json = {"code": STATUS_OF_FAILURE[step.kind]}
        if step.kind == "usage limit":
            hours, seconds = divmod(step.resets_in_seconds, 3600)
            delay = f"{hours}h{seconds // 60}m{seconds % 60}s"
            error["status"] = "RESOURCE_EXHAUSTED"
            error["message"] = (
                "You have exhausted your capacity on this model. "
                f"Your quota will reset after {delay}."
            )
            error["details"] = [
                {
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": "QUOTA_EXHAUSTED",
                    "domain": "cloudcode-pa.googleapis.com",
                },
                {
                    "@type": "type.googleapis.com/google.rpc.RetryInfo",
                    "retryDelay": f"{step.resets_in_seconds}s",
                },
            ]
        elif step.kind == "401":
            error |= {"status": "UNAUTHENTICATED", "message": "The credentials are invalid."}
        else:
            error |= {"status": "INTERNAL", "message": "Internal error."}
        return HttpResponse(json.dumps({"error": error}), error["code"])


API_OF_CLIENT: dict[str, Api] = {
    "claude": AnthropicMessages(),
    "codex": OpenAiResponses(),
    "gemini": GeminiGenerateContent(),
    "opencode": OpenAiChat(),
    "copilot": OpenAiChatForCopilot(),
}


def text_in(value: object) -> str:
    """Every string in a JSON value, one after another, so that it can be searched unescaped."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_in, value)))
    return ""


def _openai_refusal(step: Fail) -> HttpResponse:
    headers = {}
    error: Json
    if step.kind == "usage limit":
        error = {
            "type": "usage_limit_reached",
            "message": "The usage limit has been reached",
            "plan_type": "plus",
            "resets_at": _reset_time(step),
        }
        headers = {
            "retry-after": str(step.resets_in_seconds),
            "x-codex-primary-used-percent": "100",
            "x-codex-primary-window-minutes": "300",
            "x-codex-primary-reset-at": str(_reset_time(step)),
        }
    elif step.kind == "401":
        error = {"type": "invalid_api_key", "message": "Incorrect API key provided."}
    else:
        error = {"type": "server_error", "message": "Internal server error"}
    body = json.dumps({"error": error | {"code": error["type"]}})
    return HttpResponse(body, STATUS_OF_FAILURE[step.kind], headers=headers)


def _event_stream(events: list[Json], ending: str = "") -> HttpResponse:
    body = ""
    for event in events:
        if "type" in event:
            body += f"event: {event['type']}\n"
        body += f"data: {json.dumps(event)}\n\n"
    return HttpResponse(body + ending, content_type="text/event-stream")


def _words(step: Reply) -> str:
    if isinstance(step, Say):
        return step.saying + step.text
    return step.saying


def _reset_time(step: Fail) -> int:
    return int(time.time()) + step.resets_in_seconds


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"
