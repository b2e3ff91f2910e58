"""Recognise the user's own secrets by their values, which need have no telling shape."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from relay.secrets import settings, shapes, values
from relay.secrets.shapes import URL_LOGIN, Span, has_password, with_spans_hidden

# A shorter value could be any word or number.
_SHORTEST_VALUE = 12
# These say where a secret is kept, as /run/user/1000/ssh-agent and shop-4f3a2b.json do.
_A_PATH = r"(~|\.{0,2})(/[^/\n]+){2,}/?|[A-Za-z]:\\.*"
_A_FILE_NAME = r"[\w./~ -]+\.[a-z][a-z0-9]{1,3}"
_BASE64_KEY = r"[A-Za-z0-9+/]{32,}=*"
_NAMES_A_PASSWORD = r"(?i)(pass(word|wd|phrase)?|_pwd|secret(_?key)?|token|api_?key)$"
# The password of `user:password@host` with no scheme, and the token of an Authorization header.
_OTHER_LOGINS = r"^\w+:([^\s/@]+)@|Bearer (\S+)"
# What test runners put in place of the middle of a long value.
_ELLIPSIS = r"\.\.\.|…|\[\d+ chars\]"
# Less of a value than this tells too little to be worth hiding.
_SHORTEST_END = 6


class KnownSecrets:
    """The values of some variables that look secret.

    `is_public` tells a value that is no secret after all. It is asked only once one is found.
    `also` are secrets that need not look it, each as its variable's name and its text.
    """

    def __init__(
        self,
        variables: Iterable[tuple[str, str]],
        is_public: Callable[[str], bool],
        also: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._names = {secret: name for name, text in variables for secret in _parts(name, text)}
        self._names |= {secret: name for name, secret in also}
        self._spellings = {one: secret for secret in self._names for one in _spellings(secret)}
        self._is_public = cache(is_public)

    def spans(self, text: str) -> list[Span]:
        """Where the values are in a text, in order."""
        found = []
        for spelling, secret in self._spellings.items():
            if spelling in text and not self._is_public(secret):
                kind = f"the value of {self._names[secret]}"
                for match in re.finditer(re.escape(spelling), text):
                    found.append(Span(match.start(), match.end(), kind))
        return sorted(found)

    def kind_in(self, text: str) -> str:
        """Return the kind of a secret that the text has, by value or by shape; "" if none."""
        return next((span.kind for span in self.spans(text) or shapes.spans(text)), "")

    def spans_with_shapes(self, text: str) -> list[Span]:
        """Where the values are, and the secrets that anyone can tell by their shape, in order."""
        found = [*self._spans_to_hide(text), *shapes.spans(text)]
        return sorted(found, key=lambda span: span.start)

    def hide(self, text: str) -> str:
        """Return the text without the values."""
        return with_spans_hidden(text, self._spans_to_hide(text))

    def redact(self, text: str) -> str:
        """Return the text without the values, and without any secret that has a telling shape."""
        return with_spans_hidden(text, self.spans_with_shapes(text))

    def _spans_to_hide(self, text: str) -> list[Span]:
        """Where the values are, and what is left of those that were printed only in part."""
        found = self.spans(text)
        whole_starts, whole_ends = {one.start for one in found}, {one.end for one in found}
        for spelling, secret in self._spellings.items():
            ends = [
                (start, end)
                for start, end in _ends_in(text, spelling)
                if start not in whole_starts and end not in whole_ends
            ]
            if ends and not self._is_public(secret):
                found += [Span(*end, kind=f"part of {self._names[secret]}") for end in ends]
        return sorted(found)


def _ends_in(text: str, secret: str) -> Iterator[tuple[int, int]]:
    """Yield the places where a text has the start or the end of a secret.

    An end that reads like a word may be there by chance, so it counts only beside an ellipsis.
    """
    first, last = secret[:_SHORTEST_END], secret[-_SHORTEST_END:]
    if first not in text and last not in text:
        return
    # Not only its edges: a dot in the secret matches the first dot of an ellipsis.
    cuts = re.finditer(_ELLIPSIS, text)
    at_an_ellipsis = {place for cut in cuts for place in range(cut.start(), cut.end() + 1)}
    for match in re.finditer(re.escape(first), text):
        start = match.start()
        end = start + _length_in_common(secret, text[start : start + len(secret)])
        if end in at_an_ellipsis or values.looks_generated(text[start:end]):
            yield start, end
    for match in re.finditer(re.escape(last), text):
        end = match.end()
        start = end - _length_in_common(secret[::-1], text[max(end - len(secret), 0) : end][::-1])
        if start in at_an_ellipsis or values.looks_generated(text[start:end]):
            yield start, end


def _length_in_common(one: str, other: str) -> int:
    """Return how many characters two texts share from their start."""
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)


def _spellings(secret: str) -> set[str]:
    """A secret as it is, and as it stands in JSON, which is how coding tools print it."""
    return {secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}


def _parts(name: str, value: str) -> Iterator[str]:
    """The secrets in one variable: a login's password, a setting inside it, or its value."""
    logins = filter(has_password, re.finditer(f"://{URL_LOGIN}", value))
    parts = [login["password"] for login in logins]
    others = map("".join, re.findall(_OTHER_LOGINS, value))
    parts += [other for other in others if values.looks_generated(other)]
    for own_name, text in ((name, value), *settings.settings_inside(value)):
        if _is_secret(own_name, text):
            parts += [line.strip() for line in text.split("\n") if not line.startswith("-----")]
            parts += filter(values.looks_generated, text.split(","))
    for part in parts:
        if len(part) >= _SHORTEST_VALUE and values.looks_like_a_password(part):
            yield part


def _is_secret(name: str, value: str) -> bool:
    """Whether a variable's value is a secret.

    A value that reads like words or a file's name is one only if it is called a password.
    """
    # Without its punctuation, which in a random key may happen to look like a template's.
    letters = re.sub(r"[\W_]", "", value)
    is_generated = values.looks_generated(letters) and "://" not in value
    is_a_key = is_generated and re.fullmatch(_BASE64_KEY, value)
    if name == "PWD" or (re.fullmatch(_A_PATH, value) and not is_a_key):
        return False
    is_plain = re.fullmatch(_A_FILE_NAME, value) or (_reads_like_words(value) and not is_generated)
    if is_plain and not re.search(_NAMES_A_PASSWORD, name):
        return False
    return settings.is_secret_variable(name, letters if is_generated else value)


def _reads_like_words(value: str) -> bool:
    """Whether a value reads like `accounts.CustomUser`, `Argon2Hasher` or `openid profile`."""
    return not re.search(r"[^\w ./:,-]|\d[\da-z]|[A-Z][A-Z\d]", value)
