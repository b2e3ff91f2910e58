"""Shake hands with a relay program as a client would. `relay doctor` runs this."""

import asyncio
import sys

from mcp import Client, StdioServerParameters


async def probe(program: str) -> None:
    async with Client(StdioServerParameters(command=program, args=["mcp"])) as client:
        print(f"{len((await client.list_tools()).tools)} tools")


if __name__ == "__main__":
    asyncio.run(probe(sys.argv[1]))
