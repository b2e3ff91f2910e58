"""Run one of the user's git hooks, outside a commit."""

import os
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from relay.workspace.git import Reply
from relay.workspace.repo import Repo


def find_hook(repo: Repo, name: str) -> Path | None:
    """The hook that git would run, wherever core.hooksPath puts it."""
    path = repo.root / repo.text("rev-parse", "--git-path", f"hooks/{name}")
    if os.access(path, os.X_OK):
        return path
    return None


def run_hook(repo: Repo, hook: Path, *arguments: str, timeout: float) -> Reply:
    # `git hook run` came with git 2.36. An alias also runs in git's shell, at the checkout's top.
    alias = f"alias.relay-hook=!{shlex.quote(hook.as_posix())}"
    return repo.attempt("-c", alias, "relay-hook", *arguments, timeout=timeout)


@contextmanager
def only_pre_push(repo: Repo, without: Iterable[str]) -> Iterator[str]:
    """Yield a folder of hooks that runs the user's pre-push hook, less some variables."""
    with tempfile.TemporaryDirectory(prefix="relay-hooks-") as folder:
        if hook := find_hook(repo, "pre-push"):
            # GIT_CONFIG_PARAMETERS would lead the hook's own git commands to this folder.
            names = " ".join((*without, "GIT_CONFIG_PARAMETERS"))
            script = f'#!/bin/sh\nunset {names}\nexec {shlex.quote(hook.as_posix())} "$@"\n'
            Path(folder, "pre-push").write_bytes(script.encode())
            Path(folder, "pre-push").chmod(0o700)
        yield Path(folder).as_posix()


def first_accepted(repo: Repo, messages: Iterable[str], timeout: float) -> str | None:
    """The first of some messages that the commit-msg hook does not reject."""
    for message in messages:
        if objection_to(repo, message, timeout) is None:
            return message
    return None


def objection_to(repo: Repo, message: str, timeout: float) -> str | None:
    """What the commit-msg hook says against a message. None unless it rejects it in time."""
    hook = find_hook(repo, "commit-msg")
    if hook is None:
        return None
    with tempfile.TemporaryDirectory(prefix="relay-message-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_bytes(message.encode())
        reply = run_hook(repo, hook, file.as_posix(), timeout=timeout)
    if reply.code <= 0:
        return None
    return reply.complaint or "(it printed nothing)"
