"""Collect the user's secrets from the environment and from their ignored `.env*` files."""

import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from relay import secrets
from relay.errors import Refused
from relay.secrets.values import looks_generated
from relay.state.credentials import credentials, split_urls
from relay.state.project import Project
from relay.workspace import files
from relay.workspace.checkout import find_checkout
from relay.workspace.process import NOTIFY_VARIABLE
from relay.workspace.repo import Repo

# A shorter piece of a URL could be any word.
_SHORTEST_PIECE = 12


def known_secrets(project: Project, base: str | None = None) -> secrets.KnownSecrets:
    """The secrets that this clone can see, less those that the commit `base` tracks already.

    By default that is the main checkout's HEAD.
    """
    environment = {**os.environ, **credentials()}
    if (checkout := project.checkout) is None or project.repo is None:
        return _known([*environment.items()], is_public=lambda value: False)
    own = Repo(checkout.top, checkout)
    main = own
    if checkout.is_linked and (main_checkout := find_checkout(checkout.main_top)):
        main = Repo(main_checkout.top, main_checkout)

    def is_tracked(value: str) -> bool:
        # On stdin, since other users can read a command line.
        search = ("grep", "--quiet", "--fixed-strings", "-f", "-", base or "HEAD", "--")
        return main.attempt(*search, stdin=value.encode(errors="replace")).code == 0

    variables = [*environment.items(), *_in_env_files(main)]
    if main is not own:
        variables += _in_env_files(own)
    return _known(variables, is_public=is_tracked)


def require_no_known_secret(project: Project, what: str, *texts: str | None) -> None:
    """Refuse text that is about to be written down, if one of the user's secrets is in it."""
    if text := "\n".join(filter(None, texts)):
        refuse_if_known(known_secrets(project), what, text)


def refuse_if_known(known: secrets.KnownSecrets, what: str, text: str) -> None:
    if found := known.spans(text):
        raise Refused(
            f"{what} holds {found[0].kind}.", "Leave the secret out and repeat the command."
        )


def without_secrets(project: Project, text: str) -> str:
    """Return text with every secret hidden that relay knows by its form or by its value."""
    return known_secrets(project).redact(text)


def _known(
    variables: list[tuple[str, str]], is_public: Callable[[str], bool]
) -> secrets.KnownSecrets:
    # A URL in RELAY_NOTIFY may be a key, though no part of it looks like one.
    urls = [url for name, text in variables if name == NOTIFY_VARIABLE for url in split_urls(text)]
    pieces = [(NOTIFY_VARIABLE, piece) for url in urls for piece in _pieces(url)]
    return secrets.KnownSecrets(variables, is_public, also=pieces)


def _pieces(url: str) -> list[str]:
    """Return a URL, the same without its options, and each key or token in it."""
    keys = filter(looks_generated, re.findall(r"[\w-]+", url))
    return [one for one in (url, url.partition("?")[0], *keys) if len(one) >= _SHORTEST_PIECE]


def _in_env_files(repo: Repo) -> Iterator[tuple[str, str]]:
    ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
    for name in repo.fields("ls-files", "-z", *ignored):
        path = repo.root / name
        is_named_so = any(part.startswith(".env") for part in Path(name).parts)
        # A folder of that name holds such files, unless it is a virtual environment.
        if is_named_so and not any((one / "pyvenv.cfg").exists() for one in (path, path.parent)):
            for file in filter(Path.is_file, (path, *path.rglob("*"))):
                yield from _variables_in(file)


def _variables_in(path: Path) -> Iterator[tuple[str, str]]:
    """Yield a `.env` file's variables, even commented-out ones: an old key often still works."""
    from dotenv.parser import parse_stream

    text = files.decode_loosely(path.read_bytes())
    for source in (text, *re.findall(r"(?m)^[ \t]*#+(.*=.*)", text)):
        for setting in parse_stream(io.StringIO(source)):
            if setting.key and setting.value:
                yield setting.key, setting.value
