"""Keep the forge's tokens from the programs that relay starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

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
_withheld: dict[str, str] = {}


@contextmanager
def tokens_withheld() -> Iterator[None]:
    """Keep the tokens out of this process's environment, so that no child inherits them."""
    taken = {name: os.environ.pop(name) for name in TOKEN_VARIABLES if name in os.environ}
    _withheld.update(taken)
    try:
        yield
    finally:
        for name in taken:
            os.environ[name] = _withheld.pop(name)


def forge_tokens() -> dict[str, str]:
    """Return the token variables that relay was started with."""
    return _withheld | {name: os.environ[name] for name in TOKEN_VARIABLES if name in os.environ}


def talk_with_tokens(repo: "Repo", *arguments: str, patience: int = 1) -> str | None:
    """Fetch or push as `Git.talk` does. A credential helper gets the tokens, and no hook does."""
    if not _withheld:
        return repo.talk(*arguments, patience=patience)
    from relay.workspace.git_hooks import only_pre_push

    with only_pre_push(repo, without=TOKEN_VARIABLES) as hooks:
        git = replace(repo, env={**repo.env, **_withheld})
        return git.talk("-c", f"core.hooksPath={hooks}", *arguments, patience=patience)
