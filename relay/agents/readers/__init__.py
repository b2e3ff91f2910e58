"""Read what coding tools print and store. There is one module for each tool."""

from relay.agents.readers.acp import AcpOutput
from relay.agents.readers.base import Reader
from relay.agents.readers.claude import ClaudeOutput
from relay.agents.readers.codex import CodexOutput
from relay.agents.readers.gemini import GeminiOutput
from relay.agents.readers.opencode import OpencodeOutput
from relay.agents.readers.plain import PlainOutput

__all__ = ["Reader", "output_reader"]

_OUTPUT_READERS: dict[str | None, type[Reader]] = {
    "acp": AcpOutput,
    "claude": ClaudeOutput,
    "codex": CodexOutput,
    "gemini": GeminiOutput,
    "opencode": OpencodeOutput,
}


def output_reader(tool: str | None) -> Reader:
    """Return a reader for a coding tool's output; with None, for that of any other program."""
    return _OUTPUT_READERS.get(tool, PlainOutput)()
