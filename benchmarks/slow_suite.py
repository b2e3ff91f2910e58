"""Finish a task whose suite takes 90 seconds, through a client that gives up after 60."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

from harness import RELAY, configure, git, new_project, relay
from mcp import Client, StdioServerParameters


async def main(root: Path) -> None:
    suite = {"command": ["sh", "-c", "echo run >> ../runs; sleep 90"]}
    configure(new_project(root), gate={"suites": [suite]})
    relay(root, "task", "add", "Slow")
    start = git(root, "rev-parse", "HEAD")
    server = StdioServerParameters(command=RELAY, args=["mcp"], cwd=root, env=dict(os.environ))
    async with Client(server, read_timeout_seconds=60) as client:
        await client.call_tool("relay_claim", {})
        text = "Running"
        while text.startswith("Running"):
            began = time.monotonic()
            result = await client.call_tool(
                "relay_session_end", {"done_task": "T1", "summary": "Slow"}
            )
            text = result.content[0].text
            print(f"{time.monotonic() - began:.0f} s: {text.splitlines()[0]}")
    runs, entries = (root / "../runs").read_text(), (root / "LOG.md").read_text()
    commits = git(root, "rev-list", "--count", f"{start}..")
    print(f"Runs {runs.count('run')}, commits {commits}, entries {entries.count('task=T001')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary, "project")))
