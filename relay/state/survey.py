"""What kind of project this is, judged by its files."""

import os
from collections.abc import Iterable
from pathlib import Path

from relay.secrets import SOURCE_SUFFIXES
from relay.state import layout
from relay.state.project import Project
from relay.workspace.clutter import is_clutter

DEPENDENCY_FOLDERS = ("node_modules", ".venv", "venv", "env", "vendor", ".yarn")
BUILD_FOLDERS = ("dist", "build", "out", "target", "coverage", "htmlcov", "site", "tmp", "logs")
TEST_FOLDERS = ("tests", "test", "__tests__", "spec", "e2e", "testdata", "__snapshots__")

_LANGUAGES = {
    "python": (".py",),
    "node": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
    "ruby": (".rb",),
    "php": (".php",),
    "java": (".java", ".kt"),
    "c": (".c", ".cc", ".cpp"),
}
_NOT_CODE = (*TEST_FOLDERS, "docs", "doc", "examples", "example", "scripts", "benchmarks")


def project_files(project: Project) -> list[str]:
    """Every file that is tracked or could be."""
    listed = project.repo.files() if project.repo else _walk(project.root)
    return [path for path in listed if layout.BACKUP_MARK not in path]


def languages(files: list[str]) -> list[str]:
    found = []
    for language, endings in _LANGUAGES.items():
        if any(path.endswith(endings) for path in files):
            found.append(language)
    return found


def top_level(files: Iterable[str]) -> list[str]:
    return sorted({path.partition("/")[0] for path in files})


def code_roots(files: list[str]) -> list[str]:
    """The top-level folders that hold the product's code; with none, its loose files."""
    all_files = set(files)
    folders, loose_files = [], []
    for name in top_level(filter(is_source, files)):
        if name in _NOT_CODE or is_artefact(name):
            continue
        if name in all_files:
            loose_files.append(name)
        else:
            folders.append(name)
    return folders or loose_files[:20]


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
        for name in names:
            if not is_clutter(name):
                yield Path(folder, name).relative_to(root).as_posix()


def plain_files(project: Project, paths: Iterable[str]) -> list[str]:
    """Return the paths that are neither links nor folders, as a submodule is, in this checkout."""
    places = {path: project.root / path for path in paths}
    return [path for path, place in places.items() if not (place.is_symlink() or place.is_dir())]
