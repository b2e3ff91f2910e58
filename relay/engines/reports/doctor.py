"""Examine a project's set-up, changing nothing."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from relay.agents.settings import TOOLS
from relay.engines.branches import merge_driver
from relay.engines.result import Result
from relay.engines.setup import tool_settings
from relay.errors import RelayError
from relay.rules import Check, run_rules
from relay.rules.finding import Subject
from relay.state import layout, survey
from relay.state.project import Project, Root, find_root, open_project
from relay.state.queue import Queue
from relay.testing import run_suite
from relay.testing.suites import suites_of
from relay.workspace import process

_OLDEST_GIT = (2, 38)

# A result, what was seen, and the fix.
Seen = tuple[str, str, str]


@dataclass(frozen=True)
class Diagnosis(Result):
    checks: tuple[Check, ...]


def doctor(root: Root, *, list_tests: bool = False) -> Diagnosis:
    """With `list_tests`, have the runners list their tests, which executes the project's code."""
    project = Project(find_root(root) or open_project(root).root)
    checks = []
    examinations = dict(_EXAMINATIONS)
    examinations["tests"] = partial(_tests, with_runners=list_tests)
    for name, examine in examinations.items():
        try:
            checks += [Check(name, *seen) for seen in examine(project)]
        except RelayError as error:
            is_repeat = any(check.detail == error.message for check in checks)
            checks.append(
                Check(name, "skip", "see above")
                if is_repeat
                else Check(name, "error", error.message, error.fix)
            )
    if errors := [check for check in checks if check.result == "error"]:
        message = "; ".join(f"{check.id}: {check.detail}" for check in errors)
        return Diagnosis(tuple(checks), status="red", message=message, fix=errors[0].fix)
    return Diagnosis(tuple(checks))


def _git(project: Project) -> Iterator[Seen]:
    repo = project.require_repo()
    version = repo.text("version")
    repo.run("status", "--porcelain")
    repo.require_writable()
    if tuple(map(int, version.split()[2].split(".")[:2])) < _OLDEST_GIT:
        yield "warn", f"{version} is too old for `land`", "Install git 2.38 or later."
    if repo.attempt("var", "GIT_COMMITTER_IDENT").code:
        fix = "Set user.name and user.email with `git config`."
        yield "error", "git does not know who you are", fix
    else:
        yield "pass", version, ""


def _manifest(project: Project) -> Iterator[Seen]:
    for key, nearest in project.manifest.unknown_keys:
        yield "warn", f"unknown key {key}", f"Remove it, or did you mean {nearest}?"
    yield "pass", "it is valid", ""


def _rules(project: Project) -> Iterator[Seen]:
    failing = [check for check in run_rules(Subject.on_disk(project), fast=True) if check.findings]
    yield from ((check.result, f"{check.id} {check.detail}", check.fix) for check in failing)
    if not failing:
        yield "pass", "the entry files are current, and the fast rules hold", ""


def _claims(project: Project) -> Iterator[Seen]:
    claims = Queue(project).claims.values()
    for claim in (claim for claim in claims if claim.expired):
        fix = f"Run `relay claim {claim.task}` to continue it, or `relay release {claim.task}`."
        yield "warn", f"the lease of {claim.model} on {claim.task} has expired", fix
    yield "pass", f"{sum(not claim.expired for claim in claims)} live", ""


def _worktrees(project: Project) -> Iterator[Seen]:
    repo, queue = project.require_repo(), Queue(project)
    ids = [ref.rpartition("/")[2] for ref in repo.refs(layout.TASK_BRANCHES)]
    for id in (id for id in ids if not queue.live_claim(id)):
        fix = f"Run `relay land {id}`." if id in queue.unmerged else "Run `relay clean`."
        yield "warn", f"nobody is working on relay/{id}", fix
    yield "pass", f"{len(ids)} of relay's own", ""


def _merge_driver(project: Project) -> Iterator[Seen]:
    repo = project.require_repo()
    if repo.config(merge_driver.KEY) != merge_driver.COMMAND:
        yield "warn", "it is not registered in this clone", "Run `relay session start`."
    elif not repo.text("check-attr", "merge", "TASKS.md").endswith("relay"):
        yield "warn", ".gitattributes does not name it", "Run `relay onboard`."
    else:
        yield "pass", "it is registered", ""


def _tests(project: Project, with_runners: bool = False) -> Iterator[Seen]:
    files = survey.project_files(project)
    if not (suites := suites_of(project, files)):
        yield "warn", "no suite was found", "Run `relay onboard --test-command CMD`."
    for suite in suites:
        listing = run_suite.list_tests if with_runners else run_suite.count_test_files
        listed, problem = listing(suite, project.root, files)
        fix = "Install the project's dependencies, or correct gate.suites in the manifest."
        if problem:
            yield "error", f"{suite.name}: {problem}", fix
        else:
            yield "pass", f"{suite.name}: {listed}", ""


def _coding_tools(project: Project) -> Iterator[Seen]:
    if not (connected := [tool for tool in TOOLS if tool_settings.is_connected(project, tool)]):
        yield "skip", "none is connected; see `relay connect --help`", ""
    for tool in connected:
        if missing := tool_settings.missing_from(project, tool):
            fix = f"Run `relay connect {tool}`."
            yield "warn", f"{tool}: entries are missing from {', '.join(missing)}", fix
        else:
            yield "pass", f"{tool} is connected", ""


def _mcp(project: Project) -> Iterator[Seen]:
    if (program := shutil.which("relay")) is None:
        fix = "Add its folder to PATH."
        yield "error", "`relay` is not on PATH, where tools and hooks look for it", fix
        return
    probe, folder = process.own_module("relay.mcp.probe")
    finished = process.run([*probe, str(Path(program).absolute())], folder, 60)
    last_line = finished.problem or finished.output.strip().rpartition("\n")[2]
    if finished.code == 0:
        yield "pass", f"{program} answers with {last_line}", ""
    else:
        yield "error", f"{program} mcp failed the handshake: {last_line}", "Install relay again."


_EXAMINATIONS: dict[str, Callable[[Project], Iterator[Seen]]] = {
    "git": _git,
    "manifest": _manifest,
    "rules": _rules,
    "claims": _claims,
    "worktrees": _worktrees,
    "merge driver": _merge_driver,
    "tests": _tests,
    "coding tools": _coding_tools,
    "mcp": _mcp,
}
