"""Keep relay's own credentials from the programs that it starts.

They are the forge's tokens, and the URLs to which a run sends its messages.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from relay.workspace.process import NOTIFY_VARIABLE

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

TOKEN_VARIABLES = (
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
)
_VARIABLES = (*TOKEN_VARIABLES, NOTIFY_VARIABLE)
_withheld: dict[str, str] = {}


@contextmanager
def credentials_withheld() -> Iterator[None]:
    """Keep the credentials out of this process's environment, so that no child inherits them."""
    taken = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
    _withheld.update(taken)
    try:
        yield
    finally:
        for name in taken:
            os.environ[name] = _withheld.pop(name)


def credentials() -> dict[str, str]:
    """Return the variables with credentials that relay was started with."""
    return _withheld | {name: os.environ[name] for name in _VARIABLES if name in os.environ}


def forge_tokens() -> dict[str, str]:
    """Return the token variables that relay was started with."""
    return {name: value for name, value in credentials().items() if name in TOKEN_VARIABLES}


def notify_urls() -> list[str]:
    """Return the URLs in the RELAY_NOTIFY that relay was started with."""
    return split_urls(credentials().get(NOTIFY_VARIABLE, ""))


def split_urls(text: str) -> list[str]:
    """Return the URLs in a list of them. As in Apprise, one may hold spaces and commas itself."""
    urls = (url.strip(", \t\r\n") for url in re.split(r"[\s,](?=[\w+-]+://)", text))
    return [url for url in urls if url]


def talk_with_tokens(repo: "Repo", *arguments: str, patience: int = 1) -> str | None:
    """Fetch or push as `Git.talk` does. A credential helper gets the tokens, and no hook does."""
    if _withheld.keys().isdisjoint(TOKEN_VARIABLES):
        return repo.talk(*arguments, patience=patience)
    from relay.workspace.git_hooks import only_pre_push

    with only_pre_push(repo, without=TOKEN_VARIABLES) as hooks:
        git = replace(repo, env={**repo.env, **forge_tokens()})
        return git.talk("-c", f"core.hooksPath={hooks}", *arguments, patience=patience)
