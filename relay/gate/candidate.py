"""What the gate is asked to judge, and the runs that several of its steps share."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from relay.documents.acceptance import Acceptance
from relay.documents.manifest import Manifest, Suite
from relay.gate.baseline import Baseline
from relay.gate.snapshot import Snapshot
from relay.gate.test_runs import Bench
from relay.gate.verdict import Evidence
from relay.state.project import Project
from relay.testing.file_kinds import Protection
from relay.testing.frameworks import runner_for
from relay.testing.job import Order
from relay.testing.results import FAILED, PASSED, Outcome, SuiteResult, outcomes
from relay.testing.suites import owns, package_script, suites_of
from relay.workspace.process import shell_command


@dataclass(frozen=True)
class Goal:
    """A task that is claimed to be done: its acceptance now, and as it stood at the claim."""

    task: str
    acceptance: Acceptance
    original: Acceptance


@dataclass(frozen=True)
class Case:
    """`settings` is the project whose manifest says how to run the tests.

    `queued` are the acceptances of unfinished tasks, whose red tests are tolerated.
    """

    project: Project
    settings: Project
    snapshot: Snapshot
    baseline: Baseline | None
    bench: Bench
    goals: tuple[Goal, ...] = ()
    queued: tuple[Acceptance, ...] = ()
    evidence: Evidence = field(default_factory=Evidence)

    @property
    def manifest(self) -> Manifest:
        return self.settings.manifest

    @cached_property
    def suites(self) -> tuple[Suite, ...]:
        return suites_of(self.settings, self.snapshot.files)

    @cached_property
    def inherited_suites(self) -> tuple[Suite, ...]:
        if self.baseline is None or self.baseline.manifest is None:
            return self.suites
        return suites_of(self.baseline.project, sorted(self.baseline.files))

    @cached_property
    def protection(self) -> Protection:
        lines = [(".", command) for command in self.manifest.acceptance_commands] + [
            (suite.cwd, " ".join([*suite.command, package_script(self.project, suite.cwd)]))
            for suite in (*self.suites, *self.inherited_suites)
        ]
        # A word like scripts/test.sh is part of the runner; one like src/app.py is under test.
        scripts = {
            posixpath.normpath(f"{folder}/{word}")
            for folder, line in lines
            for word in re.findall(r"[^\s='\"]+", line)
            if re.search(r"test|check|verify|\.sh$", word)
        }
        named = [goal.original.path for goal in self.goals]
        # Not a folder of code, nor a source file that has its tests inside it.
        tests = [one for one in named if "test" in one.lower() or "spec" in one.lower()]
        return Protection(frozenset(scripts), tuple(tests))

    def is_expected_to_fail(self, test: Outcome) -> bool:
        if any(test.matches(goal.acceptance.selector) for goal in self.goals_with_tests):
            return False
        return self.is_known_failure(test) or self.is_queued(test)

    def is_queued(self, test: Outcome) -> bool:
        return any(map(test.matches, self._queued_selectors))

    def is_known_failure(self, test: Outcome) -> bool:
        known = self._known_failures
        return test.id in known or any(map(test.matches, known))

    @property
    def goals_with_tests(self) -> list[Goal]:
        return [goal for goal in self.goals if goal.acceptance.selector]

    def passes_on_retry(
        self, failed: list[Outcome], suites: Sequence[Suite], tree: str | None = None
    ) -> set[str]:
        """The ids of the failed tests that pass a second time."""
        orders = orders_for(suites, (test.file for test in failed))
        again = self.bench.run("the failed tests again", orders, tree)
        passing = {test.id for test in outcomes(again, PASSED)}
        loaded = {t.file for t in outcomes(again, PASSED)} - {
            t.file for t in outcomes(again, FAILED)
        }
        return {t.id for t in failed if t.id in passing or (not t.name and t.file in loaded)}

    @cached_property
    def _known_failures(self) -> frozenset[str]:
        return frozenset(self.project.manifest.gate.known_failures)

    @cached_property
    def _queued_selectors(self) -> set[str]:
        return {one.selector for one in self.queued if one.selector}


def orders_for(suites: Sequence[Suite], paths: Iterable[str]) -> list[Order]:
    """The least that runs these test files. An empty path stands for an unknown file."""
    wanted = sorted(set(paths))
    orders = []
    for suite in suites:
        if own := tuple(path for path in wanted if not path or owns(suite, path)):
            selects = runner_for(suite).SELECTS_FILES and all(own) and len(own) <= 200
            orders.append(Order(suite, own if selects else ()))
    return orders


def command_orders(acceptances: Iterable[Acceptance]) -> list[Order]:
    commands = dict.fromkeys(one.command for one in acceptances if one.command)
    return [Order(Suite(command, tuple(shell_command(command)))) for command in commands]


def exit_code_only(results: list[SuiteResult]) -> list[str]:
    return [result.suite for result in results if not result.has_report]
