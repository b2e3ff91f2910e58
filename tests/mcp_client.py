"""The SDK's client, talking to `relay mcp` over real stdio."""

import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from support import RELAY


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.structured_content is None
        return result.is_error, result.content[0].text

    async def ok(self, tool, **arguments):
        failed, text = await self.call(tool, **arguments)
        assert not failed, text
        return text

    async def fails(self, tool, **arguments):
        failed, text = await self.call(tool, **arguments)
        assert failed, text
        return text


@asynccontextmanager
async def connect(cwd, *args, env=None, **options):
    server = StdioServerParameters(
        command=RELAY, args=["mcp", *args], cwd=str(cwd), env={**os.environ, **(env or {})}
    )
    async with Client(server, **options) as client:
        yield Agent(client)
