"""Find the folders of a repository that are projects of their own, by files such as go.mod."""

from collections.abc import Iterable, Sequence

from relay.documents.globs import is_under
from relay.state.survey import TEST_FOLDERS

_NOT_PROJECTS = {*TEST_FOLDERS, "examples", "example", "docs", "fixtures", "templates", "samples"}
_NOT_PROJECTS |= {"fuzz", "third_party", "third-party", "external"}
_MAX_DEPTH = 3


def folders_with(files: Iterable[str], *names: str) -> list[str]:
    """The folders near the top that hold a file with one of the names. The top itself is "."."""
    found = set()
    for path in files:
        if not path.endswith(names):
            continue
        *folders, name = path.split("/")
        if name in names and len(folders) <= _MAX_DEPTH and all(map(_may_be_a_project, folders)):
            found.add("/".join(folders) or ".")
    return sorted(found)


def _may_be_a_project(folder: str) -> bool:
    # Go and Jekyll, among others, pass over a folder that begins with an underscore.
    return folder not in _NOT_PROJECTS and not folder.startswith(("_", "bench"))


def outermost(folders: Sequence[str]) -> list[str]:
    """The folders that lie inside none of the others."""
    found = []
    for folder in folders:
        if not any(other != folder and is_under(folder, other) for other in folders):
            found.append(folder)
    return found


def path_in(folder: str, name: str) -> str:
    if folder == ".":
        return name
    return f"{folder}/{name}"
