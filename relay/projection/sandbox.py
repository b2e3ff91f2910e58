"""Render a Jinja template. One that relay did not ship is rendered in a process of its own.

Jinja's sandbox keeps a template from reaching Python, but not from using endless time or memory.
"""

import json
import subprocess
import sys
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Template

_CPU_SECONDS = 2
_WAITING_SECONDS = 20
_MEMORY_BYTES = 512 * 1024 * 1024
_MOST_CHARACTERS = 2_000_000


class TemplateFault(Exception):
    """A template could not be rendered. `line` is 0 if Jinja does not say where."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def render_trusted(source: str, values: dict[str, Any], *, html: bool = False) -> str:
    try:
        return _compile(source, html).render(values)
    except MemoryError:
        raise TemplateFault("it takes too much memory") from None
    except Exception as error:  # A template can make Python raise almost anything.
        raise TemplateFault(str(error), getattr(error, "lineno", 0)) from None


def render_untrusted(source: str, values: dict[str, Any], *, html: bool = False) -> str:
    answer = _ask_child(json.dumps({"source": source, "values": values, "html": html}))
    if "text" not in answer:
        raise TemplateFault(answer["fault"], answer.get("line", 0))
    return str(answer["text"])


@lru_cache(maxsize=32)
def _ask_child(request: str) -> dict[str, Any]:
    """Run this module as a child process, with JSON on its standard input and output."""
    from relay.workspace import process

    command, folder = process.own_module(__name__)
    try:
        child = subprocess.run(
            command,
            cwd=folder,
            input=request.encode(),
            capture_output=True,
            timeout=_WAITING_SECONDS,
        )
        return dict(json.loads(child.stdout))
    except (subprocess.TimeoutExpired, ValueError):
        return {"fault": f"it takes over {_CPU_SECONDS} seconds, or too much memory"}


@lru_cache(maxsize=32)
def _compile(source: str, html: bool) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(
        undefined=StrictUndefined,
        autoescape=html,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.from_string(source)


def _limit_own_resources() -> None:
    if sys.platform != "win32":
        import resource
        from contextlib import suppress

        limits = {resource.RLIMIT_CPU: _CPU_SECONDS, resource.RLIMIT_AS: _MEMORY_BYTES}
        for kind, limit in limits.items():
            with suppress(ValueError):  # A lower limit is in force already.
                resource.setrlimit(kind, (limit, limit))


def _answer_parent() -> None:
    """The child's side of `_ask_child`."""
    _limit_own_resources()
    request = json.load(sys.stdin)
    try:
        text = render_trusted(request["source"], request["values"], html=request["html"])
        if len(text) > _MOST_CHARACTERS:
            raise TemplateFault(f"it gives over {_MOST_CHARACTERS:,} characters")
        json.dump({"text": text}, sys.stdout)
    except TemplateFault as fault:
        json.dump({"fault": str(fault)[:500], "line": fault.line}, sys.stdout)


if __name__ == "__main__":
    _answer_parent()
