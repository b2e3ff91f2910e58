"""Bring an existing project under the protocol, keeping all that its people wrote."""

import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from relay.documents import json_text
from relay.documents.manifest import LANGUAGES, Suite
from relay.documents.tasks import DONE
from relay.engines import arguments
from relay.engines.setup import gate_checks, install, left_by_init, workflows
from relay.engines.setup.install import SetUp, SuiteView
from relay.engines.setup.relay_source import relay_source
from relay.engines.setup.trial_runs import try_out
from relay.engines.setup.unheard_suites import with_unheard_by_exit_code
from relay.errors import RelayError
from relay.projection import entry_files, presets, scaffold
from relay.projection.scaffold import Piece
from relay.rules import run_rules
from relay.rules.finding import Subject
from relay.state import history, layout, survey
from relay.state.deadline import Waiting
from relay.state.project import Project, Root, existing_folder, find_root
from relay.testing import gaps, linters, listing
from relay.testing.frameworks.python_path import with_import_path
from relay.testing.job import Order
from relay.testing.results import FAILED, outcomes
from relay.testing.suites import are_detected, detect, guess_runner, suites_of
from relay.workspace import transaction
from relay.workspace.checkout import find_checkout
from relay.workspace.process import shell_words

_FRONT_MATTER_RULE = "R3"
_SECRETS_RULE = "R11"
_UPDATE = "Update the relay set-up"

# Values to set in the manifest, each under its path of keys.
Settings = dict[tuple[str, ...], Any]


def onboard(
    root: Root,
    *,
    dry_run: bool = False,
    commit: bool = True,
    workflow: bool | None = None,
    test_command: str = "",
    accept_failures: bool = False,
    lang: str | None = None,
    checks: bool = False,
    message: str = "",
    waiting: Waiting | None = None,
) -> SetUp:
    """Add relay to a project, or bring its files up to date.

    By default only a project's first onboarding adds the workflow. `workflow` overrules that.
    """
    project = Project(_folder_to_onboard(root))
    transaction.recover(project.scope)
    files = survey.project_files(project)
    existing_manifest = project.text(layout.MANIFEST)
    is_first = existing_manifest is None
    manifest_text = existing_manifest or _first_manifest(project, files)
    settings = _requested_settings(project, files, lang, test_command)
    if not is_first:
        _record_relay_mcps_tasks(project, settings)

    # `draft` is the project with its new manifest, and `after` with all of relay's files.
    draft_manifest = _manifest_with(settings, manifest_text, old=None)
    draft = project.overlaid({layout.MANIFEST: draft_manifest.encode()})
    languages = survey.languages(files)
    suites = suites_of(draft, files)
    pieces, notices = scaffold.scaffold(draft, languages)
    contents = {piece.path: piece.applied_to(draft.raw(piece.path)) for piece in pieces}
    after = draft.overlaid(contents)

    if is_first:
        notices += _fit_rules(after, settings)
    if not dry_run:
        suites, about_hearing = with_unheard_by_exit_code(draft, files, suites)
        notices += about_hearing
        if suites != suites_of(draft, files):
            settings["gate", "suites"] = [install.suite_as_json(suite) for suite in suites]
    if accept_failures and not dry_run:
        notices += _accept_failures(draft, suites, settings)
    found_linters = linters.detect(project, files)
    added_checks: list[Suite] = []
    if checks and not dry_run:
        added_checks, not_added = gate_checks.that_pass(draft, found_linters)
        notices += not_added
    all_checks = [*draft.manifest.gate.checks, *added_checks]
    if added_checks:
        settings["gate", "checks"] = gate_checks.as_json(all_checks)
    views = [_suite_view(project, suite, files, dry_run=dry_run) for suite in suites]
    untested = _why_untested(draft, files, suites, views)
    if not suites and not untested:
        notices.append("No tests were found. If there are some, pass --test-command.")
    for suite in suites:
        if suite.runner == "command" and not suite.report:
            notices.append(f"The suite `{suite.name}` {gaps.ONLY_AN_EXIT_CODE}.")
    notices += filter(None, (listing.lent_program(suite, project.root) for suite in suites))
    notices += _observations(after)
    if workflow is not False:
        final = {layout.MANIFEST: _manifest_with(settings, manifest_text, old=None).encode()}
        added, about_it = _workflow(
            project.overlaid(final), files, settings, is_first=is_first, is_asked_for=bool(workflow)
        )
        pieces += added
        notices += about_it
    pieces.append(Piece(layout.MANIFEST, partial(_manifest_with, settings, manifest_text)))
    pieces = presets.on_top_of(left_by_init.pieces(project), pieces)

    result = SetUp(
        root=str(project.root),
        languages=tuple(languages),
        suites=tuple(views),
        untested=untested,
        linters=tuple(linter.name for linter in found_linters),
        checks=tuple(check.name for check in all_checks),
        dry_run=dry_run,
        notices=tuple(notices),
    )
    if not commit:
        subject = None
    elif is_first or (project.repo and project.repo.show("HEAD", layout.MANIFEST) is None):
        subject = "Adopt the relay protocol"
    else:
        subject = _UPDATE
    if waiting:
        waiting.stop_if_cancelled()
    result = install.install(project, pieces, subject, result, message)
    if not added_checks:
        return result
    return _without_upset_checks(project.root, added_checks, result, commit and result.ok)


def _workflow(
    project: Project, files: list[str], settings: Settings, *, is_first: bool, is_asked_for: bool
) -> tuple[list[Piece], list[str]]:
    """Return the workflow's piece and notices, and record relay's source if that was unknown."""
    has_one = project.raw(layout.WORKFLOW) is not None
    lacks_source = project.manifest.raw.get("installFrom") == ""
    if lacks_source and (has_one or is_asked_for) and (source := relay_source()):
        settings[("installFrom",)] = source
    if is_asked_for and not has_one:
        workflows.require_source(project, layout.WORKFLOW, workflows.ADD_WORKFLOW)
    if is_asked_for and has_one:
        return [], [f"{layout.WORKFLOW} is kept. For a new one, delete it and repeat this command."]
    # A workflow that the project has done without is not added unasked.
    if not (has_one or is_first or is_asked_for):
        return [], []
    return workflows.verify_workflow(project, files)


def _requested_settings(
    project: Project, files: list[str], lang: str | None, test_command: str
) -> Settings:
    settings: Settings = {}
    if lang:
        settings[("language",)] = arguments.choice("The language", lang, LANGUAGES)
    if test_command:
        suites: tuple[Suite, ...] = (_suite_for(project, test_command),)
    else:
        suites = project.manifest.gate.suites or ()
    completed = tuple(with_import_path(project, files, suite) for suite in suites)
    if test_command or completed != suites:
        settings["gate", "suites"] = [install.suite_as_json(suite) for suite in completed]
    return settings


def _record_relay_mcps_tasks(project: Project, settings: Settings) -> None:
    """Add the tasks that relay-mcp finished to the settings.

    With no receipt in the log, nothing else shows where relay-mcp's history ends.
    """
    finished = history.finished_by_relay_mcp(project)
    if finished and not any(entry.has_receipt for entry in project.entries):
        settings["beforeOnboarding", "done"] = finished


def _suite_view(project: Project, suite: Suite, files: list[str], *, dry_run: bool) -> SuiteView:
    # Listing tests executes them in part, and a dry run is how one looks at a stranger's project.
    if dry_run:
        tests, problem = listing.count_test_files(suite, project.root, files)
    else:
        tests, problem = listing.list_tests(suite, project.root, files)
    return SuiteView(
        name=suite.name,
        command=shlex.join((*suite.env, *suite.command)),
        runner=suite.runner,
        tests=tests,
        problem=problem,
        build=shlex.join(suite.build),
    )


def _why_untested(
    project: Project, files: list[str], suites: tuple[Suite, ...], views: list[SuiteView]
) -> str:
    """Why no task could be finished, if relay's own choice of suites is to blame."""
    if not are_detected(project):
        return ""
    if unreached := gaps.unreached_tests(project, files, suites):
        return f"{gaps.describe(unreached)}. Until that is mended, `--done` is refused. {gaps.FIX}"
    for view in views:
        if view.problem == listing.LISTS_NO_TESTS:
            return f"`{view.command}` runs none of the project's tests. {gaps.FIX}"
    return ""


def _without_upset_checks(root: Path, added: list[Suite], result: SetUp, commit: bool) -> SetUp:
    """Take the format checks out again that relay's own files would keep red for ever."""
    project = Project(root)
    upset, notices = gate_checks.upset_by_relay(project, added)
    if not upset:
        return result
    names = [check.name for check in upset]
    kept = [check for check in project.manifest.gate.checks if check.name not in names]
    settings: Settings = {("gate", "checks"): gate_checks.as_json(kept)}
    piece = Piece(layout.MANIFEST, partial(_manifest_with, settings, ""))
    mended = install.install(project, [piece], _UPDATE if commit else None, SetUp(str(root)))
    return replace(
        result,
        commit=mended.commit or result.commit,
        checks=tuple(check.name for check in kept),
        notices=(*result.notices, *notices),
    )


def _folder_to_onboard(root: Root) -> Path:
    """The folder that is named, or else the project that this one is part of."""
    folder = existing_folder(root)
    enclosing = find_root(folder)
    # A repository inside a project's folder is a project of its own.
    if root is None and enclosing and find_checkout(enclosing) == find_checkout(folder):
        return enclosing
    return folder


def _first_manifest(project: Project, files: list[str]) -> str:
    suites = detect(project, files)
    values = install.first_manifest(project.root.name, project.language, files, suites)
    core_files = [name for name in layout.CORE_FILES if (project.root / name).exists()]
    done = [task.id for task in project.tasks if task.mark == DONE]
    if core_files or done:
        values["beforeOnboarding"] = {"files": core_files, "done": done}
    return f"{json_text.dumps(values)}\n"


def _manifest_with(settings: Settings, fallback: str, old: str | None) -> str:
    """The manifest with some values set, and the rest of its text as it was."""
    text = old or fallback
    for path, value in settings.items():
        changed = json_text.with_value(text, path, value)
        # A value that is already there keeps the user's way of writing it.
        if json_text.loads(changed, layout.MANIFEST) != json_text.loads(text, layout.MANIFEST):
            text = changed
    return text


def _suite_for(project: Project, line: str) -> Suite:
    line = arguments.text("--test-command", line, required=True)
    needs_shell = re.search(r"[|&;<>$`*]|^\w+=", line)
    try:
        command = shell_words(line) if needs_shell else shlex.split(line)
    except ValueError as error:
        raise RelayError(f"--test-command cannot be read: {error}.", "Check its quotes.") from None
    return Suite(name="tests", command=tuple(command), runner=guess_runner(project, command))


def _fit_rules(after: Project, settings: Settings) -> list[str]:
    """Ease the rules that the project's earlier files break, so that `./verify` starts green."""
    subject = Subject.on_disk(after)
    has_docs = any(re.fullmatch(r"docs/.*\.md", path) for path in subject.files)
    errors = {check.id: check for check in run_rules(subject, fast=True) if check.result == "error"}
    if _FRONT_MATTER_RULE in errors or not has_docs:
        settings["rules", _FRONT_MATTER_RULE] = "off"
        errors.pop(_FRONT_MATTER_RULE, None)
    notices = []
    for rule, check in errors.items():
        if rule == _SECRETS_RULE:
            notices.append(
                f"`./verify` will fail until this is mended: {check.detail}. {check.fix}"
            )
        else:
            settings["rules", rule] = "warn"
            notices.append(f"{rule} is set to warn, since {check.detail}.")
    return notices


def _accept_failures(project: Project, suites: tuple[Suite, ...], settings: Settings) -> list[str]:
    """Run the suites, and list the tests that fail as known failures."""
    results = try_out(project, list(map(Order, suites)), "suite")
    failing = sorted({test.id for test in outcomes(results, FAILED)})
    if failing or project.manifest.gate.known_failures:
        settings["gate", "knownFailures"] = failing
    notices = [f"Failing tests recorded in gate.knownFailures: {len(failing)}."]
    for result in results:
        if result.problem:
            notices.append(
                f"The suite `{result.suite}` {result.problem}, and only named tests can be "
                "accepted. Mend it, or give it a JUnit `report` in the manifest. "
                f"Its output is in {result.log}."
            )
    return notices


def _observations(after: Project) -> list[str]:
    notices = []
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
