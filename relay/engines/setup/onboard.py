"""Bring an existing project under the protocol, keeping all that its people wrote."""

import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from relay.documents import json_text
from relay.documents.manifest import Suite
from relay.documents.tasks import DONE
from relay.engines import arguments
from relay.engines.setup import install
from relay.engines.setup.install import SetUp, SuiteView
from relay.errors import RelayError
from relay.projection import entry_files, scaffold
from relay.projection.scaffold import Piece
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.state import layout, survey
from relay.state.project import Project, Root, existing_folder, find_root
from relay.testing import run_suite
from relay.testing.results import FAILED, outcomes
from relay.testing.suites import detect, guess_runner, suites_of
from relay.workspace import transaction
from relay.workspace.checkout import find_checkout
from relay.workspace.process import shell_command

Settings = dict[tuple[str, ...], Any]


def onboard(
    root: Root,
    *,
    dry_run: bool = False,
    commit: bool = True,
    workflow: bool = True,
    test_command: str = "",
    accept_failures: bool = False,
    lang: str | None = None,
) -> SetUp:
    project = Project(_folder_to_onboard(root))
    transaction.recover(project.scope)
    files = survey.project_files(project)
    existing = project.text(layout.MANIFEST)
    text = existing or _first_manifest(project, files)
    settings: Settings = {}
    if lang:
        settings["language",] = arguments.choice("The language", lang, ("en", "zh"))
    if test_command:
        settings["gate", "suites"] = [install.suite_as_json(_suite_for(project, test_command))]

    draft = project.overlaid({layout.MANIFEST: _with(settings, text, None).encode()})
    languages, suites = survey.languages(files), suites_of(draft, files)
    wants_workflow = workflow and (existing is None or project.raw(layout.WORKFLOW) is not None)
    pieces, notices = scaffold.scaffold(draft, languages, workflow=wants_workflow, gate_in_ci=False)
    after = draft.overlaid(
        {piece.path: piece.applied_to(draft.raw(piece.path)) for piece in pieces}
    )
    notices += _fit_rules(after, settings) if existing is None else []
    notices += _accept_failures(draft, suites, settings) if accept_failures and not dry_run else []
    notices += [
        *_observations(after, suites),
        *(install.missing_source_notice(draft) * wants_workflow),
    ]
    pieces.append(Piece(layout.MANIFEST, partial(_with, settings, text)))

    # Listing tests executes them in part, and a dry run is how one looks at a stranger's project.
    listing = run_suite.count_test_files if dry_run else run_suite.list_tests
    views = [
        SuiteView(
            one.name,
            shlex.join(one.command),
            one.runner,
            *listing(one, project.root, files),
        )
        for one in suites
    ]
    result = SetUp(
        str(project.root),
        languages=(*languages,),
        suites=(*views,),
        dry_run=dry_run,
        notices=(*notices,),
    )
    subject = "Adopt the relay protocol" if existing is None else "Update the relay set-up"
    return install.install(project, pieces, subject if commit else None, result)


def _folder_to_onboard(root: Root) -> Path:
    """The folder that is named, or else the project that this one is part of."""
    folder = existing_folder(root)
    around = find_root(folder)
    # A repository inside a project's folder is a project of its own.
    if root is None and around and find_checkout(around) == find_checkout(folder):
        return around
    return folder


def _first_manifest(project: Project, files: list[str]) -> str:
    values = install.first_manifest(
        project.root.name, project.language, files, detect(project, files)
    )
    before = {
        "files": [name for name in layout.CORE_FILES if (project.root / name).exists()],
        "done": [task.id for task in project.tasks if task.mark == DONE],
    }
    if any(before.values()):
        values["beforeOnboarding"] = before
    return f"{json_text.dumps(values)}\n"


def _with(settings: Settings, fallback: str, old: str | None) -> str:
    """The manifest with some values set, and the rest of its text as it was."""
    text = old or fallback
    for path, value in settings.items():
        changed = json_text.with_value(text, path, value)
        if json_text.loads(changed, layout.MANIFEST) != json_text.loads(text, layout.MANIFEST):
            text = changed
    return text


def _suite_for(project: Project, line: str) -> Suite:
    line = arguments.text("--test-command", line, required=True)
    try:
        needs_shell = re.search(r"[|&;<>$`*]|^\w+=", line)
        command = tuple(shell_command(line) if needs_shell else shlex.split(line))
    except ValueError as error:
        raise RelayError(f"--test-command cannot be read: {error}.", "Check its quotes.") from None
    return Suite("tests", command, guess_runner(project, command))


def _fit_rules(after: Project, settings: Settings) -> list[str]:
    """Ease the rules that the project's earlier files break, so that `./verify` starts green."""
    subject, notices = Subject.on_disk(after), []
    has_docs = any(re.fullmatch(r"docs/.*\.md", path) for path in subject.files)
    errors = {one.id: one for one in run_rules(subject, fast=True) if one.result == "error"}
    if errors.pop("R3", None) or not has_docs:
        settings["rules", "R3"] = "off"
    for id, check in errors.items():
        if id == "R11":
            notices.append(
                f"`./verify` will fail until this is mended: {check.detail}. {check.fix}"
            )
        else:
            settings["rules", id] = "warn"
            notices.append(f"{id} is set to warn, since {check.detail}.")
    return notices


def _accept_failures(project: Project, suites: tuple[Suite, ...], settings: Settings) -> list[str]:
    new_log = project.run_state.new_log
    results = [
        run_suite.run_suite(suite, (), project.root, project.root, new_log(f"onboard-{number}.log"))
        for number, suite in enumerate(suites, 1)
    ]
    failing = sorted({test.id for test in outcomes(results, FAILED)})
    if failing or project.manifest.gate.known_failures:
        settings["gate", "knownFailures"] = failing
    return [
        f"Failing tests recorded in gate.knownFailures: {len(failing)}.",
        *(
            f"The suite `{one.suite}` {one.problem}, and only named tests can be accepted. Mend "
            f"it, or give it a JUnit `report` in the manifest. Its output is in {one.log}."
            for one in results
            if one.problem
        ),
    ]


def _observations(after: Project, suites: tuple[Suite, ...]) -> list[str]:
    notices = []
    if not suites:
        notices.append("No tests were found. If there are some, pass --test-command.")
    if count := len(after.tasks.plain_checkboxes()):
        notices.append(f"`relay task import TASKS.md` would adopt {count} items that have no id.")
    elif layout.TASKS in after.manifest.files_before_onboarding and not after.tasks.tasks:
        notices.append(
            "TASKS.md is kept. It has no checklist, so `task import` would adopt 0 items."
        )
    if len(after.loose_text("AGENTS.md").encode()) > entry_files.CODEX_CAP:
        notices.append(
            f"Codex reads only the first {entry_files.CODEX_CAP:,} bytes of AGENTS.md. relay's "
            "part is at the top; the end of yours is cut off."
        )
    return notices
