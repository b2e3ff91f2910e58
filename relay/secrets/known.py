"""Recognise the user's own secrets by their values, which need have no telling shape."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from relay.secrets import settings, values
from relay.secrets.shapes import URL_LOGIN, Span, has_password, with_spans_hidden

# A shorter value could be any word or number.
_SHORTEST_VALUE = 12
# Such as /run/user/1000/ssh-agent, which says where a secret is kept.
_A_PATH = r"(~|\.{0,2})(/[\w.@ -]+){2,}/?|[A-Za-z]:\\.*"
_BASE64_KEY = r"[A-Za-z0-9+/]{40,}=*"
_NAMES_A_PASSWORD = r"(?i)(pass(word|wd|phrase)?|pwd|secret(_?key)?|token|api_?key)$"


class KnownSecrets:
    """The values of some variables that look secret.

    `is_public` tells a value that is no secret after all. It is asked only once one is found.
    """

    def __init__(
        self, variables: Iterable[tuple[str, str]], is_public: Callable[[str], bool]
    ) -> None:
        self._names = {secret: name for name, text in variables for secret in _parts(name, text)}
        self._is_public = cache(is_public)

    def spans(self, text: str) -> list[Span]:
        """Where the values are in a text, in order."""
        found = []
        for secret, name in self._names.items():
            if secret in text and not self._is_public(secret):
                for match in re.finditer(re.escape(secret), text):
                    found.append(Span(match.start(), match.end(), kind=f"the value of {name}"))
        return sorted(found)

    def hide(self, text: str) -> str:
        return with_spans_hidden(text, self.spans(text))


def _parts(name: str, value: str) -> Iterator[str]:
    """The secrets in one variable: a URL's password, a setting inside it, or each of its lines."""
    logins = filter(has_password, re.finditer(f"://{URL_LOGIN}", value))
    parts = [login["password"] for login in logins]
    for own_name, text in ((name, value), *settings.settings_inside(value)):
        if _is_secret(own_name, text):
            parts += [line.strip() for line in text.split("\n") if not line.startswith("-----")]
    for part in parts:
        if len(part) >= _SHORTEST_VALUE and values.looks_like_a_password(part):
            yield part


def _is_secret(name: str, value: str) -> bool:
    """A value that reads like words or a file's name is one only if it is called a password."""
    if re.fullmatch(_A_PATH, value) and not re.fullmatch(_BASE64_KEY, value):
        return False
    if "://" in value:
        return settings.is_secret_variable(name, value)
    # Without its punctuation, which in a random key may happen to look like a template's.
    letters = re.sub(r"[\W_]", "", value)
    if values.looks_generated(letters):
        return settings.is_secret_variable(name, letters)
    return bool(re.search(_NAMES_A_PASSWORD, name)) and settings.is_secret_variable(name, value)
