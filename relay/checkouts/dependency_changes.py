"""Which dependencies some work adds, and what the user must run to have them."""

import os
import posixpath
import shlex
from typing import NamedTuple

from relay.checkouts.managers import LISTS_DEPENDENCIES, Place, managers_of
from relay.workspace.repo import Repo


class DependencyChanges(NamedTuple):
    """The names that were added, and the commands that install them and any new versions."""

    added: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()


def dependency_changes(repo: Repo, old: str, new: str) -> DependencyChanges:
    """Compare two commits. The commands are to be run in `repo`'s root."""
    changes = repo.whole.changes(old, new)
    lists = [change.path for change in changes if LISTS_DEPENDENCIES.search(change.path)]
    if not (folders := {posixpath.dirname(path) or "." for path in lists}):
        return DependencyChanges()
    before = {manager.key: manager for manager in managers_of(repo, old, folders)}
    users_checkout = Place(repo.checkout.top, os.environ)
    added, commands = [], []
    for manager in managers_of(repo, new, folders):
        earlier = before.get(manager.key)
        if earlier and earlier.digest == manager.digest:
            continue
        was_declared, declared = earlier.declared() if earlier else {}, manager.declared()
        added += [name for name in declared if name not in was_declared]
        changed = [name for name in declared if declared[name] != was_declared.get(name)]
        if (declared or was_declared) and (words := manager.command(users_checkout, changed)):
            folder = posixpath.relpath(manager.folder, repo.prefix or ".")
            command = shlex.join(words)
            commands.append(
                command if folder == "." else f"(cd {shlex.quote(folder)} && {command})"
            )
    return DependencyChanges(tuple(dict.fromkeys(added)), tuple(commands))
