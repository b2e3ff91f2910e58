"""relay's tools, resources and prompts on the official SDK, which serves both protocol eras."""

import asyncio
import gc
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from relay import __version__
from relay.engines import failures
from relay.errors import RelayError
from relay.mcp.calls import Calls
from relay.mcp.connection import Connection, Context
from relay.mcp.replaced_tools import BRIEF, package_tools
from relay.mcp.schema import Tool
from relay.mcp.tools import TOOLS
from relay.projection import templates
from relay.state import layout
from relay.state.project import open_project

if TYPE_CHECKING:
    from relay.exchange.checks import Hook

_PURPOSE = "relay keeps this repository's tasks, decisions and handoffs."
_STEPS = (
    "Call relay_session_start first, relay_claim before working, and relay_session_end before you "
    "stop."
)
_RESOURCES = {
    "relay://protocol": ("protocol", "How to start, work and hand over"),
    "relay://spec": ("spec", "This project's SPEC.md"),
}
_PROMPTS = {
    "relay-session-start": "Get the briefing and take up the next task",
    "relay-session-end": "Hand the session's work over",
}


def create_server(
    *,
    review: "Hook | None" = None,
    verify: "Hook | None" = None,
    root: str | None = None,
    tools: Sequence[str] | None = None,
) -> Server[Any]:
    """A server for one client. `tools` narrows the list; the prefix `relay_` may be left off."""
    offered = _chosen((*TOOLS, BRIEF, *package_tools(verify, review)), tools)
    connection = Connection(root)

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in offered.values()])

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        text = _resource(str(params.uri), await connection.root(context, {}))
        content = types.TextResourceContents(uri=params.uri, mime_type="text/markdown", text=text)
        return types.ReadResourceResult(contents=[content])

    return Server(
        "relay",
        version=__version__,
        # The agents of a run cannot claim, and have their steps from its prompt.
        instructions=f"{_PURPOSE} {_STEPS}" if "relay_claim" in offered else _PURPOSE,
        on_list_tools=list_tools,
        on_call_tool=Calls(offered, connection).answer,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


def serve(server: Server[Any]) -> None:
    async def run() -> None:
        async with stdio_server() as (read, write):
            await server.run(read, write, server.create_initialization_options())

    gc.freeze()  # Or each collection would search all that the SDK has imported.
    asyncio.run(run())


def _chosen(tools: Sequence[Tool], names: Sequence[str] | None) -> dict[str, Tool]:
    known = {tool.name: tool for tool in tools}
    if not names:
        return known
    wanted = set()
    for name in names:
        if name not in known:
            name = f"relay_{name}"
        if name not in known:
            raise RelayError(f"There is no tool {name}.", f"Choose from: {', '.join(known)}.")
        wanted.add(name)
    return {name: tool for name, tool in known.items() if name in wanted}


def _described(tool: Tool) -> types.Tool:
    if tool.read_only:
        annotations = types.ToolAnnotations(read_only_hint=True)
    else:
        annotations = types.ToolAnnotations(destructive_hint=not tool.only_adds)
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=annotations,
    )


def _resource(uri: str, root: str) -> str:
    if uri not in _RESOURCES:
        raise MCPError(types.INVALID_PARAMS, f"Unknown resource: {uri}")
    if uri == "relay://protocol":
        source = templates.built_in("AGENTS.md")
        return templates.render_source(source, uri, title="The relay protocol", shared_rules="")
    try:
        return open_project(root).loose_text(layout.SPEC)
    except RelayError as error:
        raise MCPError(types.INVALID_PARAMS, f"{error.message} {error.fix}") from None
    except Exception as error:
        failed = failures.report(error, command=["relay", "mcp", uri], root=root)
        raise MCPError(types.INTERNAL_ERROR, f"{failed.message} {failed.fix}") from None


async def _list_resources(context: Context, params: object) -> types.ListResourcesResult:
    resources = [
        types.Resource(uri=uri, name=name, description=description, mime_type="text/markdown")
        for uri, (name, description) in _RESOURCES.items()
    ]
    return types.ListResourcesResult(resources=resources)


async def _list_resource_templates(
    context: Context, params: object
) -> types.ListResourceTemplatesResult:
    """Answer that there are none. Clients ask this of every server that has resources."""
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _list_prompts(context: Context, params: object) -> types.ListPromptsResult:
    prompts = [types.Prompt(name=name, description=about) for name, about in _PROMPTS.items()]
    return types.ListPromptsResult(prompts=prompts)


async def _get_prompt(
    context: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    if params.name not in _PROMPTS:
        raise MCPError(types.INVALID_PARAMS, f"Unknown prompt: {params.name}")
    content = types.TextContent(type="text", text=templates.built_in(f"{params.name}.md"))
    message = types.PromptMessage(role="user", content=content)
    return types.GetPromptResult(description=_PROMPTS[params.name], messages=[message])
