"""What `init` and `onboard` share: a first manifest, and putting the pieces in place."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timezone
from typing import Any

from relay.documents import manifest
from relay.documents.commit_message import CommitMessage
from relay.documents.manifest import Suite
from relay.engines import arguments
from relay.engines.branches.merge_driver import register_driver
from relay.engines.result import Result
from relay.engines.setup import left_by_init
from relay.engines.setup.relay_source import relay_source
from relay.errors import CommitFailed, Refused
from relay.projection.scaffold import Piece
from relay.rules.top_level import not_allowed
from relay.state import history, layout, survey
from relay.state.commit_style import wordings
from relay.state.edit import Edit, editing
from relay.state.project import Project
from relay.state.variable_names import remember_variable_names
from relay.state.written_settings import remember_written
from relay.workspace.commit import Commit, MessageRejected, put_contents
from relay.workspace.repo import Repo


@dataclass(frozen=True)
class SuiteView:
    """A test suite as set-up shows it. `problem` says why its tests cannot be listed, if so."""

    name: str
    command: str
    runner: str
    tests: str
    problem: str = ""
    build: str = ""


@dataclass(frozen=True)
class SetUp(Result):
    """What `init` or `onboard` wrote and found; in a dry run, what it would write."""

    root: str
    created: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    backups: tuple[str, ...] = ()
    commit: str | None = None
    languages: tuple[str, ...] = ()
    suites: tuple[SuiteView, ...] = ()
    dry_run: bool = False
    # Why the project's tests would not be run, and the fix; empty if they would.
    untested: str = ""
    # The linters and type checkers that the project configures, and those that the gate runs.
    linters: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()


def first_manifest(
    name: str, language: str, files: list[str], suites: list[Suite]
) -> dict[str, Any]:
    """The settings that fit a project as it is."""
    top_level = [_as_glob(entry) for entry in not_allowed(survey.top_level(files))]
    values: dict[str, Any] = {
        "version": manifest.VERSION,
        "projectName": name,
        "language": language,
        "onboardedAt": f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
        "installFrom": relay_source(),
        "allowedTopLevel": ["src", *top_level],
        "codeRoots": survey.code_roots(files) or ["src", "lib", "app"],
        "docsRoots": survey.docs_roots(files) or ["docs"],
    }
    if suites:
        values["gate"] = {"suites": [suite_as_json(suite) for suite in suites]}
    return values


def suite_as_json(suite: Suite) -> dict[str, Any]:
    """The suite as the manifest holds it, without the values that go without saying."""
    defaults = asdict(Suite(name="", command=(), runner=""))
    return {key: value for key, value in asdict(suite).items() if value != defaults[key]}


def install(
    project: Project, pieces: list[Piece], subject: str | None, result: SetUp, message: str = ""
) -> SetUp:
    """Write the pieces and, given a subject, commit them without any of the user's changes.

    `message` is the user's own wording, which takes the subject's place.
    """
    chosen = arguments.text("--message", message)
    is_first = project.raw(layout.MANIFEST) is None
    if result.dry_run:
        # An edit that is never applied writes nothing.
        return _write(Edit(project.root), pieces, result)
    with editing(project) as edit:
        result = _write(edit, pieces, result)
        remember_variable_names(edit)
        repo = edit.repo
        if repo is None:
            return _with_notice(result, f"Nothing was committed: {edit.why_no_git}.")
        register_driver(repo)
        if subject is None:
            return _with_notice(result, "Nothing was committed, as asked.")
        contents, staged = _committable(edit, repo, pieces)
        if not contents:
            return result
        gate = history.SKIPPED
        if is_first or layout.VERIFY in contents:
            gate = history.SETUP
        executables = tuple(piece.path for piece in pieces if piece.executable)
        draft = CommitMessage(words=chosen or subject, trailers={"Gate": gate})
        message, *rewordings = wordings(edit, draft, is_chosen=bool(chosen))
        planned = Commit(
            repo, message, rewordings=rewordings, contents=contents, executables=executables
        )
        try:
            repo.require_writable()
            commit = edit.apply(planned)
        except (CommitFailed, Refused) as error:
            fix = error.fix
            if isinstance(error, MessageRejected):
                fix = 'Give one that it accepts: `relay onboard --message "…"`.'
            return replace(
                result,
                status="uncommitted",
                message=f"The files are written, but not committed. {error.message}",
                fix=fix,
            )
        put_contents(repo, staged, executables)
        left_by_init.forget(edit)
    return replace(result, commit=commit)


def _write(edit: Edit, pieces: list[Piece], result: SetUp) -> SetUp:
    created = []
    changed = []
    backups = []
    settings = {}
    for piece in pieces:
        old = edit.raw(piece.path)
        new = piece.applied_to(old)
        if new == old:
            continue
        edit.write_bytes(piece.path, new, 0o755 if piece.executable else None)
        if layout.is_setting(piece.path):
            settings[piece.path] = new
        if old is None:
            created.append(piece.path)
        else:
            changed.append(piece.path)
            backups.append(edit.back_up(piece.path))
    if created or changed:
        remember_written(edit, settings)
    return replace(result, created=tuple(created), changed=tuple(changed), backups=tuple(backups))


def _committable(
    before: Project, repo: Repo, pieces: list[Piece]
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Each piece applied to the committed version of its file, and to a staged version."""
    contents = {}
    staged = {}
    for piece in pieces:
        committed = repo.show("HEAD", piece.path)
        on_disk = before.raw(piece.path)
        new = piece.applied_to(committed)
        is_the_users = piece.only_creates and on_disk not in (None, new)
        is_linked = before.inside(piece.path) != piece.path
        if new == committed or is_the_users or is_linked:
            continue
        is_entry_file = piece.path in before.manifest.entry_files
        if is_entry_file and repo.is_ignored(piece.path):
            continue
        contents[piece.path] = new
        in_index = repo.show("", piece.path)
        if in_index not in (None, committed):
            staged[piece.path] = piece.applied_to(in_index)
    return contents, staged


def _with_notice(result: SetUp, notice: str) -> SetUp:
    return replace(result, notices=(*result.notices, notice))


def _as_glob(name: str) -> str:
    """A file's name with `?` for each byte that is not UTF-8, which JSON cannot hold."""
    return re.sub(r"[\ud800-\udfff]", "?", name)
