"""Judge one file by its name and its content, less what an earlier version already held."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from relay.secrets import names, reading, settings, shapes
from relay.secrets.known import KnownSecrets
from relay.secrets.public_keys import holds_only_public_keys

# Gives a file's bytes in chunks, from the start, each time it is called.
Content = Callable[[], Iterable[bytes]]

_NAMED_LIKE_SECRETS = " is named like a file of secrets"
# This bounds the memory. An earlier version's further secrets count as new, which errs safely.
_MOST_REMEMBERED = 100_000


class _Secret(NamedTuple):
    """A secret in a file. The fingerprint recognises it in another version of that file."""

    line: int
    kind: str
    fingerprint: int


def in_bytes(path: str, data: bytes) -> str | None:
    """What is wrong with a new file that is already in memory, to follow its path."""
    return in_file(path, lambda: [data])


def in_file(
    path: str, content: Content, earlier: Content | None = None, known: KnownSecrets | None = None
) -> str | None:
    """What is wrong with a file, to follow its path. `earlier` is its committed version."""
    role = names.role_of(path)
    may_hold_private_key = role == "keys" and not holds_only_public_keys(reading.lines(content()))
    is_new_secrets_file = role == "secrets" and earlier is None
    if may_hold_private_key or is_new_secrets_file:
        if reading.is_blank(content()):
            return None
        return _NAMED_LIKE_SECRETS

    inherited: set[int] | None = None
    for secret in _secrets(path, content, known):
        if inherited is None:  # Most files hold none, and their earlier version is never read.
            inherited = _fingerprints(path, earlier, known) if earlier else set()
        if secret.fingerprint not in inherited:
            return f":{secret.line} holds {secret.kind}"
    return None


def _fingerprints(path: str, content: Content, known: KnownSecrets | None) -> set[int]:
    found = islice(_secrets(path, content, known), _MOST_REMEMBERED)
    return {secret.fingerprint for secret in found}


def _secrets(path: str, content: Content, known: KnownSecrets | None) -> Iterator[_Secret]:
    for window in reading.windows(content()):
        yield from _located(window, shapes.spans(window.text))
        if known:
            yield from _located(window, known.spans(window.text))
    if names.role_of(path) in ("secrets", "settings"):
        for line, value in settings.credentials(path, reading.lines(content())):
            yield _Secret(line=line, kind="a credential", fingerprint=hash(value))


def _located(window: reading.Window, spans: list[shapes.Span]) -> Iterator[_Secret]:
    line, position = window.line, window.start
    for span in spans:
        if window.start <= span.start < window.end:
            line += window.text.count("\n", position, span.start)
            position = span.start
            yield _Secret(line=line, kind=span.kind, fingerprint=_fingerprint(window.text, span))


def _fingerprint(text: str, span: shapes.Span) -> int:
    if span.kind == shapes.PRIVATE_KEY:
        # Keys of one type begin alike, and one that is commented out is still the same key.
        return hash(re.sub(r"[\s#/]", "", shapes.whole_key(text, span)))
    end = min(span.end, span.start + shapes.LONGEST_SECRET)
    return hash("".join(text[span.start : end].split()))
