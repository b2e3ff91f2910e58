"""Check the text that users and agents hand to relay before any of it is stored."""

import re
from collections.abc import Iterable

from relay.errors import Refused, RelayError

TEXT_LIMIT = 64 * 1024


def text(name: str, value: str | None, *, required: bool = False) -> str:
    """The value with LF line ends and no spaces at the ends of lines."""
    if value:
        _require_storable(name, value)
    value = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", value or "")).strip()
    if required and not value:
        raise RelayError(f"{name} is missing.", f"Give {name} some text.")
    return value


def _require_storable(name: str, value: str) -> None:
    from relay import secrets

    if len(value.encode(errors="replace")) > TEXT_LIMIT:
        raise RelayError(
            f"{name} is over the limit of 64 KB.", "Put the detail in a file and name it."
        )
    if re.search(r"[\0\ud800-\udfff]", value):
        raise RelayError(f"{name} is not text: it holds NUL or invalid UTF-8.", "Pass it as UTF-8.")
    if first_secret := next(secrets.find(value), None):
        _, kind_of_secret = first_secret
        raise Refused(
            f"{name} holds {kind_of_secret}.", "Leave the secret out and repeat the command."
        )


def require_own_words(name: str, value: str) -> None:
    """Refuse the dots that stand for the user's words in the commands that relay suggests."""
    # A phone or a chat may have turned the quotes into ones that the shell keeps.
    if value.strip(" \"'“”") in ("…", "..."):
        raise RelayError(
            f"{name} is only {value.strip()}, which stands for your own words.",
            "Put those in its place, and repeat the command.",
        )


def texts(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """Each value as `text` gives it, without the empty ones. A plain string is one value."""
    cleaned = [text(name, value) for value in ([values] if isinstance(values, str) else values)]
    return tuple(filter(None, cleaned))


def choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise RelayError(f"{name} cannot be {value[:40]!r}.", f"Use one of: {', '.join(choices)}.")
    return value
