"""Examine a project's set-up, changing nothing."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from relay import agents
from relay.engines.branches import merge_driver
from relay.engines.result import Result
from relay.engines.setup import tool_settings
from relay.errors import RelayError
from relay.lifecycle.queue import Queue
from relay.rules import Check, run_rules
from relay.rules.finding import Subject
from relay.state import layout, survey
from relay.state.project import Project, Root, find_root, open_project
from relay.testing import gaps, listing
from relay.testing.suites import are_detected, suites_of
from relay.workspace import process
from relay.workspace.git_version import OLDEST_SUPPORTED, git_is_at_least

_HANDSHAKE_SECONDS = 60


@dataclass(frozen=True)
class Diagnosis(Result):
    """What `doctor` found. Each check's id is its topic, such as "git"."""

    checks: tuple[Check, ...]


class _Seen(NamedTuple):
    """One observation about a topic."""

    result: Literal["pass", "warn", "error", "skip"]
    detail: str
    fix: str = ""


def doctor(root: Root, *, list_tests: bool = False) -> Diagnosis:
    """Examine each topic. `list_tests` starts the runners, which executes the project's code."""
    # `open_project` would stop at a broken manifest; here it only explains a missing one.
    project = Project(find_root(root) or open_project(root).root)
    topics: dict[str, Callable[[Project], Iterator[_Seen]]] = {
        "git": _git,
        "manifest": _manifest,
        "rules": _rules,
        "claims": _claims,
        "worktrees": _worktrees,
        "merge driver": _merge_driver,
        "tests": partial(_tests, with_runners=list_tests),
        "coding tools": _coding_tools,
        "mcp": _mcp,
    }
    checks: list[Check] = []
    for topic, examine in topics.items():
        try:
            observations = list(examine(project))
        except RelayError as error:
            observations = [_from_error(error, earlier=checks)]
        for seen in observations:
            checks.append(Check(id=topic, result=seen.result, detail=seen.detail, fix=seen.fix))

    errors = [check for check in checks if check.result == "error"]
    if not errors:
        return Diagnosis(checks=tuple(checks))
    message = "; ".join(f"{check.id}: {check.detail}" for check in errors)
    return Diagnosis(checks=tuple(checks), status="red", message=message, fix=errors[0].fix)


def _from_error(error: RelayError, *, earlier: list[Check]) -> _Seen:
    """Report an error once, although one cause, such as a broken manifest, stops many topics."""
    if any(check.detail == error.message for check in earlier):
        return _Seen("skip", "see above")
    return _Seen("error", error.message, error.fix)


def _git(project: Project) -> Iterator[_Seen]:
    repo = project.require_repo()
    version = repo.text("version")  # "git version 2.43.0"
    repo.run("status", "--porcelain")  # Raises if git cannot work in this repository.
    repo.require_writable()
    major, minor = OLDEST_SUPPORTED
    if not git_is_at_least(major, minor):
        fix = f"Install git {major}.{minor} or later."
        yield _Seen("warn", f"{version} is older than relay supports", fix)
    if repo.attempt("var", "GIT_COMMITTER_IDENT").code:
        fix = "Set user.name and user.email with `git config`."
        yield _Seen("error", "git does not know who you are", fix)
    else:
        yield _Seen("pass", version)


def _manifest(project: Project) -> Iterator[_Seen]:
    for key, nearest in project.manifest.unknown_keys:
        yield _Seen("warn", f"unknown key {key}", f"Remove it, or did you mean {nearest}?")
    yield _Seen("pass", "it is valid")


def _rules(project: Project) -> Iterator[_Seen]:
    failing = [check for check in run_rules(Subject.on_disk(project), fast=True) if check.findings]
    for check in failing:
        detail = f"{check.id} {check.detail}"
        yield _Seen("error" if check.result == "error" else "warn", detail, check.fix)
    if not failing:
        yield _Seen("pass", "the entry files are current, and the fast rules hold")


def _claims(project: Project) -> Iterator[_Seen]:
    live = 0
    for claim in Queue(project).claims.values():
        if claim.expired:
            fix = f"Run `relay claim {claim.task}` to continue it, or `relay release {claim.task}`."
            yield _Seen("warn", f"the lease of {claim.model} on {claim.task} has expired", fix)
        else:
            live += 1
    yield _Seen("pass", f"{live} live")


def _worktrees(project: Project) -> Iterator[_Seen]:
    repo = project.require_repo()
    queue = Queue(project)
    branches = repo.refs(layout.TASK_BRANCHES)
    for branch in branches:
        task_id = branch.rpartition("/")[2]
        if queue.live_claim(task_id):
            continue
        fix = "Run `relay clean`."
        if (task := project.find_task(task_id)) and queue.standing(task).awaits_a_person:
            fix = queue.standing(task).actions[0].hint
        yield _Seen("warn", f"nobody is working on relay/{task_id}", fix)
    yield _Seen("pass", f"{len(branches)} of relay's own")


def _merge_driver(project: Project) -> Iterator[_Seen]:
    repo = project.require_repo()
    if repo.config(merge_driver.KEY) != merge_driver.COMMAND:
        yield _Seen("warn", "it is not registered in this clone", "Run `relay session start`.")
    elif not repo.text("check-attr", "merge", "TASKS.md").endswith("relay"):
        yield _Seen("warn", ".gitattributes does not name it", "Run `relay onboard`.")
    else:
        yield _Seen("pass", "it is registered")


def _tests(project: Project, *, with_runners: bool) -> Iterator[_Seen]:
    files = survey.project_files(project)
    suites = suites_of(project, files)
    if are_detected(project) and (unreached := gaps.unreached_tests(project, files, suites)):
        yield _Seen("error", gaps.describe(unreached), gaps.FIX)
    elif not suites:
        fix = "If the project has tests already, run `relay onboard --test-command CMD`."
        yield _Seen("warn", "no suite was found", fix)
    for suite in suites:
        if with_runners:
            listed, problem = listing.list_tests(suite, project.root, files)
        else:
            listed, problem = listing.count_test_files(suite, project.root, files)
        if problem:
            fix = "Install the project's dependencies, or correct gate.suites in the manifest."
            yield _Seen("error", f"{suite.name}: {problem}", fix)
        elif lent := listing.lent_program(suite, project.root):
            yield _Seen("warn", f"{suite.name}: {lent}", "Install the project's dependencies.")
        else:
            yield _Seen("pass", f"{suite.name} has {listed}, which `relay verify --gate` runs")


def _coding_tools(project: Project) -> Iterator[_Seen]:
    connected = [tool for tool in agents.all_tools() if tool_settings.is_connected(project, tool)]
    if not connected:
        yield _Seen("skip", "none is connected; see `relay connect --help`")
    for tool in connected:
        if outdated := tool_settings.outdated_files(project, tool):
            detail = f"{tool.name}: entries are missing from, or outdated in, {', '.join(outdated)}"
            yield _Seen("warn", detail, f"Run `relay connect {tool.name}`.")
        else:
            yield _Seen("pass", f"{tool.name} is connected")


def _mcp(project: Project) -> Iterator[_Seen]:
    program = shutil.which("relay")
    if program is None:
        fix = "Add its folder to PATH."
        yield _Seen("error", "`relay` is not on PATH, where tools and hooks look for it", fix)
        return
    probe, folder = process.own_module("relay.mcp.probe")
    finished = process.run([*probe, str(Path(program).absolute())], folder, _HANDSHAKE_SECONDS)
    last_line = finished.problem or finished.output.strip().rpartition("\n")[2]
    if finished.code == 0:
        yield _Seen("pass", f"{program} answers with {last_line}")
    else:
        detail = f"{program} mcp failed the handshake: {last_line}"
        yield _Seen("error", detail, "Install relay again.")
