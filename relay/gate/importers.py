"""Which files use which, as far as a search for their names can tell."""

import posixpath
import re

from relay.state.survey import is_source
from relay.workspace.repo import Repo

_IMPORT = re.compile(r"\b(import|require(_relative|_once)?|from|include|use|load)\b")


def lines_naming(repo: Repo, tree: str, word: str) -> list[tuple[str, str]]:
    """Each line of a tree's source files that has the whole word, with that file's path."""
    found = repo.attempt("grep", "-I", "-z", "-w", "--no-color", "-F", "-e", word, tree, "--", ".")
    lines = []
    for row in found.text.split("\n"):
        path, _, line = row.removeprefix(f"{tree}:").partition("\0")
        if is_source(path):
            lines.append((path, line))
    return lines


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if stem in ("__init__", "index") and folder:
        return posixpath.basename(folder)
    return stem


def is_import(line: str) -> bool:
    return bool(_IMPORT.search(line)) and not line.lstrip().startswith(("# ", "//", "*"))
