"""Find the package managers of a tree. Go, Cargo, Maven and Gradle fetch for themselves."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import PurePosixPath

from relay.checkouts.managers.base import LISTS_DEPENDENCIES, Manager, Place
from relay.checkouts.managers.node import Node
from relay.checkouts.managers.others import Bundler, Composer
from relay.checkouts.managers.python import Pip, Poetry, Uv
from relay.state.tree import DiskTree, GitTree
from relay.state.view import ProjectView
from relay.workspace.repo import Repo

__all__ = ["LISTS_DEPENDENCIES", "Manager", "Place", "managers_in", "managers_of"]


def managers_of(repo: Repo, tree: str | None, folders: Iterable[str]) -> list[Manager]:
    """The managers of some folders and of those above them, in a tree or else on disk.

    The folders are named from the top of the repository.
    """
    whole = repo.whole
    view = ProjectView(GitTree(whole, tree) if tree else DiskTree(whole.root), whole.root.name)
    all_files = cache(partial(whole.files_in, tree) if tree else whole.files)
    return managers_in(view, all_files, folders)


def managers_in(
    view: ProjectView, all_files: Callable[[], list[str]], folders: Iterable[str]
) -> list[Manager]:
    """Return the same for any view of a repository's files, which `all_files` lists."""
    places = {
        str(one) for folder in map(PurePosixPath, folders) for one in (folder, *folder.parents)
    }
    found: list[Manager] = []
    for folder in sorted(places, key=lambda place: (place != ".", place)):
        found += [one for one in _in_folder(view, folder, all_files) if not _is_covered(one, found)]
    return found


def _in_folder(
    view: ProjectView, folder: str, all_files: Callable[[], list[str]]
) -> Iterator[Manager]:
    names = set(map(posixpath.basename, view.names_in(folder)))
    for name, kind in (("package.json", Node), ("Gemfile", Bundler), ("composer.json", Composer)):
        if name in names:
            yield kind(view, folder, all_files)
    pip = Pip(view, folder, all_files)
    if "uv.lock" in names:
        yield Uv(view, folder, all_files)
    elif "poetry.lock" in names:
        yield Poetry(view, folder, all_files)
    elif "pyproject.toml" in names or pip.requirements_files:
        yield pip


def _is_covered(manager: Manager, above: list[Manager]) -> bool:
    """Whether its folder belongs to a workspace, which is installed as a whole."""
    for other in above:
        if isinstance(manager, Node) and isinstance(other, Node):
            members = other.packages
        elif isinstance(manager, Pip) and isinstance(other, Uv):
            members = other.members
        else:
            continue
        if manager.folder in members:
            return True
    return False
