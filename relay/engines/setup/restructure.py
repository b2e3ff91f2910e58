"""Move a project's loose code into src/, tests/ and scripts/."""

import os
import re
from dataclasses import dataclass

from relay.documents import json_text
from relay.documents.decisions import Decision
from relay.documents.log import Entry
from relay.documents.tasks import Task
from relay.engines.result import Result
from relay.errors import Refused
from relay.state import history, layout, survey
from relay.state.caller import Caller
from relay.state.edit import Edit, editing
from relay.state.ids import allocate_ids
from relay.state.project import Project, Root, open_project
from relay.state.written import remember_written
from relay.testing.file_kinds import Protection, is_test_file
from relay.wording import first_few
from relay.workspace.commit import Commit

_TEST_FOLDERS = ("test", "__tests__", "spec")
_TOOL_FOLDERS = ("tools", "tooling", "script", "utils-scripts", "hack")
_IN_PLACE = ("src", "tests", "scripts", "docs", "doc")
_FIXED_FOLDERS = (
    *("app", "apps", "packages", "cmd", "internal", "pkg", "crates", "pages", "bin", "public"),
    *("static", "assets", "templates", "migrations", "config", "examples", "example", "e2e"),
    *("benches", "benchmarks", "vendor", "types", "frontend", "backend", "testing"),
)
_FIXED_FILES = re.compile(
    r"(setup|manage|conftest|noxfile|fabfile|tasks|wsgi|asgi|__init__|__main__)\.py"
    r"|.*\.(config|conf|d)\.\w+|(gulp|Grunt)file\.\w+|.*\.(go|rs|html|css|sql)"
)
_PROJECT_FILES = ("package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml")


@dataclass(frozen=True)
class Move:
    source: str
    target: str


@dataclass(frozen=True)
class Restructuring(Result):
    """`for_a_person` maps what was left in place to the reason. With no `commit`, it is a plan."""

    moves: tuple[Move, ...]
    for_a_person: dict[str, str]
    commit: str | None = None
    task: str | None = None


def restructure(root: Root, *, confirm: bool = False, model: str | None = None) -> Restructuring:
    project = open_project(root)
    moves, left = _plan(project)
    if not confirm or not moves:
        return Restructuring(moves, left)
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
        message = f"Move the code into src, tests and scripts\n\nRelay-Model: {author}\n"
        message += f"Relay-Gate: {history.SETUP}\n"
        pairs = tuple((move.source, move.target) for move in moves)
        made = edit.apply(Commit(repo, message, paths=tuple(edit.written), moves=pairs))
    return Restructuring(moves, left, made, task)


def _plan(project: Project) -> tuple[tuple[Move, ...], dict[str, str]]:
    files = survey.project_files(project)
    moves: list[Move] = []
    left = {}
    for name in survey.top_level(filter(survey.is_source, files)):
        if name in _IN_PLACE or name.startswith("."):
            continue
        inside = [path for path in files if path.startswith(f"{name}/")]
        target, reason = _place_folder(name, inside, files) if inside else _place_file(name)
        taken = [move.target for move in moves]
        if target and (os.path.lexists(project.root / target) or target in taken):
            target, reason = "", f"{target} already exists"
        if target and project.inside(target) != target:
            target, reason = "", f"{target} would lie behind a link"
        if (project.root / name).is_symlink():
            target, reason = "", "it is a link"
        if target:
            moves.append(Move(name, target))
        else:
            left[f"{name}/" if inside else name] = reason
    # A folder that becomes tests/ must be there before loose tests move into it.
    return tuple(sorted(moves, key=lambda move: "/" in move.target)), left


def _place_folder(name: str, inside: list[str], files: list[str]) -> tuple[str, str]:
    if name in _FIXED_FOLDERS or survey.is_artefact(name):
        return "", "frameworks and tools look for it there"
    if any(path.endswith((".go", ".rs")) for path in inside) or "manage.py" in files:
        return "", "its path is part of its import name"
    if any(f"{name}/{marker}" in inside for marker in _PROJECT_FILES):
        return "", "it is a project of its own"
    if name in _TEST_FOLDERS or name in _TOOL_FOLDERS:
        home = "tests" if name in _TEST_FOLDERS else "scripts"
        is_free = not any(path.startswith(f"{home}/") for path in files)
        return home if is_free else f"{home}/{name}", ""
    if sum(map(survey.is_source, inside)) * 2 < len(inside):
        return "", "most of it is not code"
    return f"src/{name}", ""


def _place_file(name: str) -> tuple[str, str]:
    if _FIXED_FILES.fullmatch(name) or Protection().kind(name) == "settings":
        return "", "its ecosystem expects it at the top"
    folder = "tests" if is_test_file(name) else "scripts" if name.endswith(".sh") else "src"
    return f"{folder}/{name}", ""


def _record(edit: Edit, moves: tuple[Move, ...], model: str) -> str:
    listing = first_few([f"{move.source} → {move.target}" for move in moves], 20)
    task = Task.new(
        allocate_ids(edit, local=None)[0], "Fix the imports and paths that the restructuring broke"
    )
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
        edit.log.add([Entry.new(model, None, "maintenance", summary, edit.log.language)]),
    )
    gone, manifest = {move.source for move in moves}, edit.manifest
    homes = survey.top_level(move.target for move in moves)
    text = edit.text(layout.MANIFEST) or "{}"
    for key, old, new in (
        ("allowedTopLevel", manifest.allowed_top_level, homes),
        ("codeRoots", manifest.code_roots, ["src"]),
    ):
        if old:
            kept = [name for name in old if name not in gone]
            text = json_text.with_value(text, (key,), list(dict.fromkeys([*kept, *new])))
    edit.write(layout.MANIFEST, text)
    remember_written(edit, {layout.MANIFEST: text.encode()})
    return task.id
