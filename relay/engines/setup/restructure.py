"""Move a project's loose code into src/, tests/ and scripts/."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from relay.documents import json_text
from relay.documents.commit_message import CommitMessage
from relay.documents.decisions import Decision
from relay.documents.log import LogEntry
from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import Refused
from relay.state import history, layout, survey
from relay.state.caller import Caller
from relay.state.commit_style import wordings
from relay.state.edit import Edit, editing
from relay.state.ids import allocate_ids
from relay.state.project import Project, Root, open_project
from relay.state.written_settings import remember_written
from relay.testing.file_kinds import BUILD, SETTINGS, Protection, is_test_file
from relay.wording import first_few
from relay.workspace.commit import Commit

_TEST_FOLDERS = ("test", "__tests__", "spec")
_TOOL_FOLDERS = ("tools", "tooling", "script", "utils-scripts", "hack")
_IN_PLACE = ("src", "tests", "scripts", "docs", "doc")
# Folders and files that frameworks and tools expect at the top.
_FIXED_FOLDERS = (
    "app",
    "apps",
    "packages",
    "cmd",
    "internal",
    "pkg",
    "crates",
    "pages",
    "bin",
    "public",
    "static",
    "assets",
    "templates",
    "migrations",
    "config",
    "examples",
    "example",
    "e2e",
    "benches",
    "benchmarks",
    "vendor",
    "types",
    "frontend",
    "backend",
    "testing",
)
_FIXED_FILES = re.compile(
    r"(setup|manage|conftest|noxfile|fabfile|tasks|wsgi|asgi|__init__|__main__)\.py"
    r"|.*\.(config|conf|d)\.\w+|(gulp|Grunt)file\.\w+|.*\.(go|rs|html|css|sql)"
)
_PROJECT_FILES = ("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml")


@dataclass(frozen=True)
class Move:
    """A file or folder at the top of the project, and its new path."""

    source: str
    target: str


@dataclass(frozen=True)
class Restructuring(Result):
    """The moves that were made; with no `commit`, those that are planned.

    `for_a_person` maps what was left in place to the reason.
    """

    moves: tuple[Move, ...]
    for_a_person: dict[str, str]
    commit: str | None = None
    task: str | None = None


class _Placement(NamedTuple):
    """Where a file or folder should go, or else why it stays."""

    target: str = ""
    why_it_stays: str = ""


def restructure(
    root: Root, *, confirm: bool = False, model: str | None = None, message: str = ""
) -> Restructuring:
    chosen = arguments.text("--message", message)
    project = open_project(root)
    moves, left = _plan(project)
    if not confirm or not moves:
        return Restructuring(moves=moves, for_a_person=left)
    repo = project.require_repo()
    repo.require_writable()
    with editing(project) as edit:
        if dirty := list(repo.status().changed):
            raise Refused(
                f"The working tree is not clean: {first_few(dirty)}.",
                "Commit or stash those changes, then repeat the command.",
            )
        author = Caller(edit, model).model
        task = _record(edit, moves, author)
        _update_manifest(edit, moves)
        words = chosen or "Move the code into src, tests and scripts"
        trailers = {"Model": author, "Gate": history.SETUP}
        pairs = tuple((move.source, move.target) for move in moves)
        draft = CommitMessage(words=words, trailers=trailers)
        message, *rewordings = wordings(edit, draft, is_chosen=bool(chosen))
        planned = Commit(
            repo=repo,
            message=message,
            rewordings=rewordings,
            paths=tuple(edit.written),
            moves=pairs,
            how_to_reword='Give one that it accepts: `relay restructure --confirm --message "…"`.',
        )
        commit = edit.apply(planned)
    return Restructuring(moves=moves, for_a_person=left, commit=commit, task=task)


def _plan(project: Project) -> tuple[tuple[Move, ...], dict[str, str]]:
    """The moves, and the reason for each file or folder of code that stays."""
    files = survey.project_files(project)
    moves: list[Move] = []
    left = {}
    for name in survey.top_level(filter(survey.is_source, files)):
        if name in _IN_PLACE or name.startswith("."):
            continue
        inside = [path for path in files if path.startswith(f"{name}/")]
        if (project.root / name).is_symlink():
            placement = _Placement(why_it_stays="it is a link")
        elif inside:
            placement = _place_folder(name, inside, files)
        else:
            placement = _place_file(name)
        reason = placement.why_it_stays or _obstacle(project, placement.target, moves)
        if not reason:
            moves.append(Move(source=name, target=placement.target))
        elif inside:
            left[f"{name}/"] = reason
        else:
            left[name] = reason
    # A folder that becomes tests/ must be there before loose tests move into it.
    moves.sort(key=lambda move: "/" in move.target)
    return tuple(moves), left


def _obstacle(project: Project, target: str, planned: list[Move]) -> str:
    """Why nothing can be moved to a path, or nothing."""
    if os.path.lexists(project.root / target) or any(move.target == target for move in planned):
        return f"{target} already exists"
    if project.inside(target) != target:
        return f"{target} would lie behind a link"
    return ""


def _place_folder(name: str, inside: list[str], files: list[str]) -> _Placement:
    if name in _FIXED_FOLDERS or survey.is_artefact(name):
        return _Placement(why_it_stays="frameworks and tools look for it there")
    if any(path.endswith((".go", ".rs")) for path in inside) or "manage.py" in files:
        return _Placement(why_it_stays="its path is part of its import name")
    if any(f"{name}/{marker}" in inside for marker in _PROJECT_FILES):
        return _Placement(why_it_stays="it is a project of its own")
    if name in _TEST_FOLDERS:
        return _as_or_inside("tests", name, files)
    if name in _TOOL_FOLDERS:
        return _as_or_inside("scripts", name, files)
    source_files = [path for path in inside if survey.is_source(path)]
    if len(source_files) < len(inside) / 2:
        return _Placement(why_it_stays="most of it is not code")
    return _Placement(target=f"src/{name}")


def _as_or_inside(home: str, name: str, files: list[str]) -> _Placement:
    """Rename a folder to `home`; if that is in use, move it in there."""
    if any(path.startswith(f"{home}/") for path in files):
        return _Placement(target=f"{home}/{name}")
    return _Placement(target=home)


def _place_file(name: str) -> _Placement:
    if _FIXED_FILES.fullmatch(name) or Protection().kind(name) in (SETTINGS, BUILD):
        return _Placement(why_it_stays="its ecosystem expects it at the top")
    if is_test_file(name):
        return _Placement(target=f"tests/{name}")
    if name.endswith(".sh"):
        return _Placement(target=f"scripts/{name}")
    return _Placement(target=f"src/{name}")


def _record(edit: Edit, moves: tuple[Move, ...], model: str) -> str:
    """Add a decision, a log entry and a task to mend the imports. Return the task's id."""
    listing = first_few([f"{move.source} → {move.target}" for move in moves], most=20)
    task_id = allocate_ids(edit, local=None)[0]
    task = Task.new(task_id, "Fix the imports and paths that the restructuring broke")
    fields = {"Acceptance": "All tests pass again", "Priority": "high", "Notes": listing}
    decision = Decision.new(
        "Keep code in src/, tests in tests/ and tooling in scripts/",
        "Any agent can find its way in one conventional layout",
        "Leaving code at the top level",
        edit.decisions.language,
    )
    summary = [("Summary", f"Moved {listing}"), ("Next", f"{task.id} {task.title}")]
    edit.save(
        edit.tasks.add([task.with_fields(fields, edit.tasks.language)]),
        edit.decisions.add([decision]),
        edit.log.add([LogEntry.new(model, None, "maintenance", summary, edit.log.language)]),
    )
    return task.id


def _update_manifest(edit: Edit, moves: tuple[Move, ...]) -> None:
    """Swap what was moved for its new home in the manifest's lists of folders."""
    moved = {move.source for move in moves}
    homes = survey.top_level(move.target for move in moves)
    text = edit.text(layout.MANIFEST) or "{}"
    for key, listed, added in (
        ("allowedTopLevel", edit.manifest.allowed_top_level, homes),
        ("codeRoots", edit.manifest.code_roots, ["src"]),
    ):
        if listed:
            kept = [name for name in listed if name not in moved]
            text = json_text.with_value(text, (key,), list(dict.fromkeys(kept + added)))
    edit.write(layout.MANIFEST, text)
    remember_written(edit, {layout.MANIFEST: text.encode()})
