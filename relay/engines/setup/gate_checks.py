"""Choose which of a project's linters and formatters join `gate.checks`: those that pass."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from relay.documents.manifest import Suite
from relay.engines.setup import install
from relay.engines.setup.trial_runs import try_out
from relay.projection import ignore_files
from relay.state import layout, survey
from relay.state.project import Project
from relay.testing import formatters
from relay.testing.check_runs import FailedCheck, failed_checks
from relay.testing.job import Order


def that_pass(project: Project, found: Sequence[Suite]) -> tuple[list[Suite], list[str]]:
    """Return the checks that the gate lacks and that pass, and a notice for each that fails."""
    if not found:
        return [], ["No linter, type checker or format check was found, so none was added."]
    names = [check.name for check in project.manifest.gate.checks]
    new = [check for check in found if check.name not in names]
    passing, notices = list(new), []
    for check, result, _ in _failed(project, new, "check"):
        passing.remove(check)
        why = f"does not pass today (see {result.log})"
        if result.problem_kind == "not-started":
            why = "is not installed"
        notices.append(f"`{shlex.join(check.command)}` was not added, since it {why}.")
    return passing, notices


def upset_by_relay(project: Project, added: Sequence[Suite]) -> tuple[list[Suite], list[str]]:
    """Return the format checks that relay's own files fail, or soon will, and what to do."""
    format_checks = [check for check in added if formatters.call_in(check.command)]
    failed = [one.check for one in _failed(project, format_checks, "check-again")]
    upset = [one for one in format_checks if one in failed or _dprint_reads_tasks(project, one)]
    notices = [
        f"`{shlex.join(check.command)}` was not added, since relay's own files would fail it, as "
        f"they will in your CI. Have it leave out {', '.join(ignore_files.relays_paths(project))}; "
        "then run `relay onboard --checks` again."
        for check in upset
    ]
    return upset, notices


def _dprint_reads_tasks(project: Project, check: Suite) -> bool:
    """Whether the check is dprint's and reads TASKS.md, which passes only until a claim."""
    if check.command[0] != "dprint":
        return False
    listing = replace(check, command=("dprint", "output-file-paths", *check.command[2:]))
    (result,) = try_out(project, [Order(listing)], "dprint-files")
    return str(project.root / layout.TASKS) in Path(result.log).read_text("utf-8").splitlines()


def as_json(checks: Sequence[Suite]) -> list[dict[str, Any]]:
    """Return some checks as the manifest holds them."""
    return [install.suite_as_json(replace(check, runner="")) for check in checks]


def _failed(project: Project, checks: Sequence[Suite], log_name: str) -> list[FailedCheck]:
    if not checks:
        return []
    files = survey.project_files(project)
    run = partial(try_out, project, log_name=log_name)
    return failed_checks(checks, run, files, survey.plain_files(project, files))
