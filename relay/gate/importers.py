"""Which files use which, as far as a search for their names can tell."""

import posixpath
import re
from collections.abc import Collection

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


def files_with_words(repo: Repo, tree: str, words: Collection[str]) -> set[tuple[str, str]]:
    """Return the path and the word for each text file of a tree that has one of the whole words."""
    if not words:
        return set()
    options = ("-I", "-z", "-w", "-o", "--no-color", "--no-line-number", "--no-column", "-F")
    patterns = [f"-e{word}" for word in sorted(words)]
    rows = repo.attempt("grep", *options, *patterns, tree, "--", ".").text.split("\n")
    pairs = [row.removeprefix(f"{tree}:").partition("\0") for row in rows]
    return {(path, word) for path, _, word in pairs if word}


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    if stem in ("__init__", "index") and folder:
        return posixpath.basename(folder)
    return stem


def is_import(line: str) -> bool:
    return bool(_IMPORT.search(line)) and not line.lstrip().startswith(("# ", "//", "*"))
