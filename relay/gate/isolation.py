"""Whether the tests may run in the working tree, and what a scratch checkout may get from it.

They may run in place only if nothing there that the commit lacks could make them pass.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from relay.checkouts.supplies import (
    holds_packages,
    is_part_of_the_environment,
    with_whole_environments,
)
from relay.gate.selection import ANOTHER_REPOSITORY, CREATED_BY_TESTS, Selection
from relay.state import layout, survey
from relay.state.project import Project
from relay.testing.file_kinds import SETTINGS, SUPPORT, Protection, is_in_a_dependency
from relay.workspace import compare
from relay.workspace.clutter import is_clutter
from relay.workspace.repo import Repo
from relay.workspace.status import Status

ONLY_CLUTTER = "a file manager has left files that are named like code"
# An ignored folder of data can hold millions of files.
_MOST_FILES_SEEN = 5000
_CACHE = re.compile(
    r"cache|^\.(coverage|nyc_output|tap|tox|nox|gradle|idea|vscode)$|\.(pyc|tsbuildinfo)$"
)


class IgnoredFiles(NamedTuple):
    """The paths that git ignores, sorted by what they mean for a test run."""

    # They configure a test runner, as a conftest.py does.
    runner_settings: tuple[str, ...] = ()
    # Code or test data that was written since the work began, and clutter that is named like code.
    new_work: tuple[str, ...] = ()
    # What is neither those, nor packages or the like, nor a cache.
    # A scratch checkout gets a copy only if its tests fail without.
    build_output: tuple[str, ...] = ()
    # All of them, and those that a scratch checkout must never get.
    paths: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()


def sort_ignored(project: Project, ignored: Sequence[str], work_began: float) -> IgnoredFiles:
    runner_settings, new_work, build_output = [], [], []
    for path in with_whole_environments(project.root, ignored):
        is_installed = holds_packages(project.root, path) or _last_name(path).startswith(".pnp.")
        if is_installed or path.startswith(".relay/"):
            continue
        if is_clutter(path):
            # A runner would take ._fee_test.py for a test, and fail to read it.
            if survey.is_source(path):
                new_work.append(path)
            continue
        # make reads a GNUmakefile in place of the Makefile that is committed.
        is_setting = Protection().kind(path) == SETTINGS or path in ("GNUmakefile", "makefile")
        configures_a_runner = is_setting and not is_in_a_dependency(path)
        is_new_work = _is_new_work(project, path, work_began)
        if configures_a_runner:
            runner_settings.append(path)
        if is_new_work:
            new_work.append(path)
        if configures_a_runner or is_new_work or is_part_of_the_environment(path):
            continue
        if not _CACHE.search(_last_name(path)) and layout.BACKUP_MARK not in path:
            build_output.append(path)
    return IgnoredFiles(
        runner_settings=tuple(runner_settings),
        new_work=tuple(new_work),
        build_output=tuple(build_output),
        paths=tuple(ignored),
        withheld=(*runner_settings, *new_work),
    )


def without_copies_of(project: Project, ignored: Iterable[str], stems: set[str]) -> tuple[str, ...]:
    """Those ignored paths that hold no script named like one of some files, less their endings."""
    kept = []
    for path in ignored:
        inside = islice(_files_below(project.root / path), _MOST_FILES_SEEN)
        if not any(file.stem in stems and survey.is_source(file.name) for file in inside):
            kept.append(path)
    return tuple(kept)


def why_isolated(
    repo: Repo,
    selection: Selection,
    status: Status,
    left_out: Mapping[str, str],
    ignored: IgnoredFiles,
) -> str:
    """Why the tests need a scratch checkout; empty if they do not."""
    for path, reason in left_out.items():
        if _could_affect_tests(path, reason, status):
            return f"{path} is left out of the commit ({reason})"
    if new_work := [path for path in ignored.new_work if not is_clutter(path)]:
        return f"git ignores {new_work[0]}, so it will not be in the commit"
    if selection.belongs_to:
        return "other agents are editing this working tree"
    if beside := _changed_code_beside_the_project(repo):
        return f"{beside} has changed outside the project's folder, and so is not in the commit"
    return ONLY_CLUTTER if ignored.new_work else ""


def _could_affect_tests(path: str, reason: str, status: Status) -> bool:
    if survey.is_source(path):
        return True
    if reason == CREATED_BY_TESTS or layout.is_bookkeeping(path):
        return False
    if reason == ANOTHER_REPOSITORY and not is_in_a_dependency(path):
        return True
    return path not in status.untracked or Protection().kind(path) is not None


def _changed_code_beside_the_project(repo: Repo) -> str | None:
    """In a monorepo, the project's tests may import code from other folders."""
    if not repo.prefix:
        return None
    for path in repo.whole.status().changed:
        if not path.startswith(repo.prefix) and survey.is_source(path):
            return path
    return None


def _is_new_work(project: Project, path: str, work_began: float) -> bool:
    name = _last_name(path)
    if path.endswith("/"):
        if survey.is_artefact(name) and not _is_a_package(project.root / path):
            return False
        inside = list(islice(_files_below(project.root / path), _MOST_FILES_SEEN))
    else:
        if is_in_a_dependency(path) or layout.BACKUP_MARK in name:
            return False
        inside = [project.root / path]
    is_test_data = Protection().kind(path) == SUPPORT
    for file in inside:
        # By ctime, which unlike the time of modification cannot be set back.
        is_new = (
            is_test_data or survey.is_source(file.name)
        ) and file.lstat().st_ctime > work_began
        if is_new and not _came_from_the_main_checkout(project, file):
            return True
    return False


def _came_from_the_main_checkout(project: Project, file: Path) -> bool:
    """A worktree that replaces an earlier one gets its copies after the work began."""
    original = project.main_root / file.relative_to(project.root)
    return original != file and original.is_file() and compare.is_link_or_copy_of(file, original)


def _is_a_package(folder: Path) -> bool:
    """Whether a folder that is named like a build's output is source code all the same."""
    if folder.name not in survey.BUILD_FOLDERS:
        return False
    return (
        (folder / "__init__.py").exists() or any(folder.glob("*.go")) or folder.parent.name == "src"
    )


def _files_below(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not survey.is_artefact(name)]
        yield from (Path(folder, name) for name in names if not is_clutter(name))


def _last_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]
