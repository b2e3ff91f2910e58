"""Print a result, and exit with its code."""

import io
import json
import os
import re
import sys
from typing import TYPE_CHECKING, NoReturn

import click

from relay import render
from relay.cli.heartbeat import Heartbeat
from relay.engines.result import Payload, Result

if TYPE_CHECKING:
    from relay.state.deadline import Waiting

_ERASE_LINE = "\r\x1b[K"
_EXIT_CODES = {"ok": 0, "held": 3}
# What is coloured at a terminal: verdicts, rule results and headings; and the lines of a diff.
_STYLES = (
    (r"^(?:Red|Error|Refused|Uncommitted)\b|^- \w+ error\b|WARNING", "red"),
    (r"^Held\b|^Note:|^- \w+ warn\b", "yellow"),
    (r"^Green\b|^- \w+ pass\b|^T\d+ is done", "green"),
    (r"^(?:Fix|Next):|^#+ .*", "cyan"),
)
_DIFF = r"(?ms)^(`{3,})diff$.*?^\1$"
_DIFF_STYLES = ((r"^-.*", "red"), (r"^\+.*", "green"), (r"^(?:diff --git|@@) .*", "cyan"))


def finish(result: Result, *, as_json: bool, text: str | None = None) -> NoReturn:
    """Print the result, or `text` in place of its usual text, and exit."""
    if as_json and not isinstance(result, Payload):  # A payload's text is its JSON.
        write_json(render.as_json(result))
    else:
        # A bare failure goes to stderr. A report, even a red one, is the command's output.
        is_bare_failure = type(result) is Result and not result.ok
        write(text or render.as_text(result), err=is_bare_failure)
    sys.exit(_EXIT_CODES.get(result.status, 1))


def failure(error: Exception, *, root: str | None) -> Result:
    from relay.engines import failures

    return failures.report(error, command=["relay", *sys.argv[1:]], root=root)


def write(text: str, *, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    clear_progress()
    click.echo(styled(text) if stream.isatty() else text, file=stream)


def styled(text: str) -> str:
    """Return a text in the colours that it has at a terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    parts: list[str] = []
    position = 0
    for diff in re.finditer(_DIFF, text):
        parts += _coloured(text[position : diff.start()], _STYLES), _coloured(diff[0], _DIFF_STYLES)
        position = diff.end()
    return "".join((*parts, _coloured(text[position:], _STYLES)))


def _coloured(text: str, styles: tuple[tuple[str, str], ...]) -> str:
    for pattern, colour in styles:
        text = re.sub(pattern, click.style(r"\g<0>", fg=colour), text, flags=re.MULTILINE)
    return text


def write_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False)
    clear_progress()
    sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace") + b"\n")
    sys.stdout.buffer.flush()


def usage_error(error: click.ClickException, *, as_json: bool) -> NoReturn:
    if as_json:
        failed = Result(
            status="error", message=error.format_message(), fix="See the command's --help."
        )
        write_json(render.as_json(failed))
    else:
        error.show()
    sys.exit(error.exit_code)


def waiting() -> "Waiting":
    """Wait for tests as long as they take, showing progress at a terminal or in the heartbeat."""
    from relay.state.deadline import Waiting

    heartbeat = click.get_current_context().ensure_object(Heartbeat)

    def show(message: str) -> None:
        heartbeat.step = message
        if sys.stderr.isatty():
            click.echo(f"{_ERASE_LINE}Running {message}", nl=False, err=True)

    return Waiting(progress=show)


def clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo(_ERASE_LINE, nl=False, err=True)


def tolerate_any_encoding() -> None:
    """A pipe gets UTF-8 whatever the locale; a terminal gets what it can show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="replace")
