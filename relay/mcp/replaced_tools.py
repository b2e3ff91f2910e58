"""The tools of the servers that relay replaces, with their own schemas and results."""

import relay
from relay.mcp.schema import Schema, Tool, flag, integer, one_of, text


def _list_of(required: tuple[str, ...], **properties: Schema) -> Schema:
    return {
        "type": "array",
        "items": {"type": "object", "properties": properties, "required": list(required)},
    }


BRIEF = Tool(
    "build_handoff_brief",
    "Format commits, pull requests and TODOs as a handoff brief. Reads nothing else.",
    lambda call: relay.brief_from_facts(call.arguments),
    {
        "commits": _list_of(("hash", "subject"), hash=text(), subject=text()),
        "open_prs": _list_of(("number", "title"), number=integer(), title=text(), blocked=flag()),
        "todos": _list_of(
            ("text",), text=text(), source=text(), priority=one_of("high", "normal", "low")
        ),
        "context": text(),
    },
    required=("commits", "open_prs", "todos"),
    read_only=True,
    replaces_another=True,
)
