"""What kind of project this is, judged by its files."""

import os
from collections.abc import Iterable
from pathlib import Path

from relay.secrets import SOURCE_SUFFIXES
from relay.state import layout
from relay.state.project import Project

DEPENDENCY_FOLDERS = ("node_modules", ".venv", "venv", "env", "vendor", ".yarn")
BUILD_FOLDERS = ("dist", "build", "out", "target", "coverage", "htmlcov", "site", "tmp", "logs")
TEST_FOLDERS = ("tests", "test", "__tests__", "spec", "e2e", "testdata", "__snapshots__")

_LANGUAGES = {
    "python": (".py",),
    "node": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
}
_NOT_CODE = (*TEST_FOLDERS, "docs", "doc", "examples", "example", "scripts", "benchmarks")


def project_files(project: Project) -> list[str]:
    """Every file that is tracked or could be."""
    listed = project.repo.files() if project.repo else _walk(project.root)
    return [path for path in listed if layout.BACKUP_MARK not in path]


def languages(files: list[str]) -> list[str]:
    return [name for name, ends in _LANGUAGES.items() if any(one.endswith(ends) for one in files)]


def top_level(files: Iterable[str]) -> list[str]:
    return sorted({path.partition("/")[0] for path in files})


def code_roots(files: list[str]) -> list[str]:
    names = top_level(path for path in files if is_source(path))
    roots = [name for name in names if name not in _NOT_CODE and not is_artefact(name)]
    loose = set(files).intersection(roots)
    return [name for name in roots if name not in loose] or sorted(loose)[:20]


def docs_roots(files: list[str]) -> list[str]:
    return [name for name in top_level(files) if name in ("docs", "doc", "documentation")]


def is_source(path: str) -> bool:
    return path.endswith(SOURCE_SUFFIXES)


def is_artefact(folder: str) -> bool:
    """Whether a folder's name says that a tool made it."""
    hidden = folder.startswith((".", "__pycache__")) or folder.endswith(".egg-info")
    return hidden or folder in DEPENDENCY_FOLDERS or folder in BUILD_FOLDERS


def _walk(root: Path) -> Iterable[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not is_artefact(name)]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
