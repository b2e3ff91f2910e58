"""What the gate is asked to judge. `routes.py` builds one from a session, a branch or a merge."""

import posixpath
import re
from dataclasses import dataclass, replace

from relay.caching import cached_property
from relay.documents.acceptance import Acceptance
from relay.documents.manifest import Manifest, Suite
from relay.documents.tasks import TaskList
from relay.gate.baseline import Baseline
from relay.gate.conditions import Conditions, orders_by_name, orders_for_commands
from relay.gate.first_claim import without_earlier_handoffs
from relay.gate.snapshot import Snapshot
from relay.gate.suite_runs import TestRuns
from relay.secrets import KnownSecrets
from relay.state.claims import Claim
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import AgreedQueue
from relay.state.view import ProjectView
from relay.testing import c_source
from relay.testing.file_kinds import Protection
from relay.testing.job import Order
from relay.testing.results import Outcome, SuiteResult, outcomes
from relay.testing.steps import steps_of
from relay.testing.suites import suites_of


@dataclass(frozen=True)
class Goal:
    """A task that is claimed to be done."""

    task: str
    acceptance: Acceptance
    # The acceptance as it stood when the work began.
    original: Acceptance
    # Whether the task had `Proof: optional` when the work began.
    proof_is_optional: bool = False
    # The reason given with `--unproved`.
    excuse: str = ""

    @property
    def sign_off(self) -> str:
        """What a person is asked to confirm, if anything."""
        return self.original.sign_off or self.acceptance.sign_off


@dataclass(frozen=True)
class Author:
    """Who made the changes, for the ownership rules that depend on that."""

    model: str
    claim: Claim | None = None
    # The changed paths that they answer for; None for all.
    paths: frozenset[str] | None = None


@dataclass(frozen=True)
class QueueEdits:
    """The queue as a person had it, and the tasks as the agent of `own_task` left them."""

    agreed: AgreedQueue
    tasks: TaskList
    own_task: str | None
    # Others have since changed the queue in these, so what the agent has from them is not its own.
    others: tuple[ProjectView, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """A tree, the baseline that it is compared with, and what is claimed of it."""

    snapshot: Snapshot
    # None without git, where nothing can be compared.
    baseline: Baseline | None
    # Says how to run the tests. In CI this is the baseline, elsewhere the candidate itself.
    test_settings: ProjectView
    runs: TestRuns
    goals: tuple[Goal, ...]
    # The acceptances of unfinished tasks, whose tests may be red.
    queued: tuple[Acceptance, ...]
    # None in CI, which knows no claims.
    author: Author | None
    # Run the tests even if only the protocol's documents have changed.
    always_test: bool
    # Set when `relay run` hands the work over or lands it.
    is_unattended: bool = False
    # Set where the caller can repeat the command, and so get past a test that cannot run alone.
    tries_own_tests_first: bool = False
    # None where no agent has to answer for the queue, as in CI.
    queue_edits: QueueEdits | None = None

    @property
    def project(self) -> ProjectView:
        """The files that are being judged."""
        return self.snapshot.project

    @property
    def checkout(self) -> Project:
        """For claims and run state. Its files may be others than those being judged."""
        return self.snapshot.checkout

    @cached_property
    def main_project(self) -> Project:
        """The main checkout, where a person keeps the queue."""
        return Project(self.checkout.main_root)

    @cached_property
    def known_secrets(self) -> KnownSecrets:
        """The user's secrets, less those that the baseline tracks already."""
        return known_secrets(self.checkout, self.baseline.commit if self.baseline else None)

    @property
    def files_of_work(self) -> tuple[str, ...]:
        """All that changed since the baseline, less the protocol's documents."""
        changed = sorted(self.baseline.changed) if self.baseline else []
        return tuple(path for path in changed if not self.project.is_document(path))

    @property
    def inherited_manifest(self) -> Manifest:
        """The rules that bind this work, which it cannot change for itself."""
        if self.baseline and self.baseline.manifest:
            return self.baseline.manifest
        return self.project.manifest

    @cached_property
    def first_claim(self) -> Baseline | None:
        """The baseline without what the goals' own earlier handoffs brought into it."""
        if self.baseline is None:
            return None
        tasks = [goal.task for goal in self.goals]
        return without_earlier_handoffs(self.baseline, self.project, tasks)

    @cached_property
    def has_nothing_to_test(self) -> bool:
        if self.always_test or self.goals or self.baseline is None:
            return False
        return all(self.project.is_document(path) for path in self.baseline.changed)

    @property
    def goals_with_tests(self) -> list[Goal]:
        return [goal for goal in self.goals if goal.acceptance.selector]

    @cached_property
    def suites(self) -> tuple[Suite, ...]:
        return suites_of(self.test_settings, self.snapshot.files)

    @cached_property
    def inherited_suites(self) -> tuple[Suite, ...]:
        if self.baseline is None or self.baseline.manifest is None:
            return self.suites
        # With none, a person has just named the command that runs the inherited tests.
        return suites_of(self.baseline.project, sorted(self.baseline.files)) or self.suites

    @property
    def every_suite(self) -> Conditions:
        return Conditions(tuple(Order(suite) for suite in self.suites))

    @cached_property
    def files_with_tests(self) -> frozenset[str]:
        """The files in which the suites, as they are configured, ran a test."""
        return frozenset(test.file for test in outcomes(self._suite_results))

    @cached_property
    def _suite_results(self) -> list[SuiteResult]:
        results = self.runs.run("the tests", self.every_suite)
        self.checkout.run_state.suite_seconds.write(sum(result.seconds for result in results))
        return results

    @cached_property
    def orders(self) -> tuple[Order, ...]:
        """What was run to get each of the `test_results`."""
        return (*self.every_suite.orders, *self._orders_for_acceptances(self._suite_results))

    @cached_property
    def test_results(self) -> list[SuiteResult]:
        """Every suite's result on the candidate, and then the acceptances'. They run only once."""
        if self.has_nothing_to_test:
            return []
        results = list(self._suite_results)
        already_run = {test.id for test in outcomes(results)}
        acceptances = Conditions(self.orders[len(self.suites) :])
        for result in self.runs.run("the acceptance", acceptances):
            new_tests = tuple(test for test in result.tests if test.id not in already_run)
            results.append(replace(result, tests=new_tests))
        return results

    @property
    def was_tested(self) -> bool:
        """Whether `test_results` are there already. An earlier check may have ended the run."""
        return "test_results" in vars(self)

    @cached_property
    def protection(self) -> Protection:
        """Tells the files that decide whether tests pass from those that are being tested."""
        acceptance_tests = []
        for goal in self.goals:
            path = goal.original.path
            # Not a folder of code, nor a source file that has its tests inside it.
            if "test" in path.lower() or "spec" in path.lower():
                acceptance_tests.append(path)
        return Protection(frozenset(self._test_scripts()), tuple(acceptance_tests))

    @property
    def expects_failures(self) -> bool:
        """Whether some tests may be red: known failures, or an unfinished task's acceptance."""
        return bool(self._queued_selectors or self._known_failures)

    def is_an_acceptance(self, test: Outcome) -> bool:
        """Whether a task that is claimed to be done names the test."""
        return any(test.matches(goal.acceptance.selector) for goal in self.goals_with_tests)

    def is_queued(self, test: Outcome) -> bool:
        """Whether an unfinished task names the test as its acceptance."""
        return any(test.matches(selector) for selector in self._queued_selectors)

    def is_known_failure(self, test: Outcome) -> bool:
        known = self._known_failures
        return test.id in known or any(test.matches(selector) for selector in known)

    def _orders_for_acceptances(self, results: list[SuiteResult]) -> list[Order]:
        """An acceptance that is a command, or a file that no suite reached, is run by itself."""
        unreached = []
        for goal in self.goals_with_tests:
            selector, path = goal.acceptance.selector, goal.acceptance.path
            has_run = any(
                test.matches(selector) or test.matches(path) for test in outcomes(results)
            )
            if not has_run and path in self.snapshot.files:
                unreached.append(path)
        working_suites = []
        for suite, result in zip(self.suites, results, strict=True):
            if not result.problem:
                working_suites.append(suite)
        orders = orders_by_name(working_suites, unreached)
        return orders + orders_for_commands(goal.acceptance for goal in self.goals)

    def _test_scripts(self) -> set[str]:
        """The files that the test commands name, and that are so part of the runner."""
        commands = [(".", command) for command in self.test_settings.manifest.acceptance_commands]
        for suite in (*self.suites, *self.inherited_suites):
            steps = steps_of(self.project, suite.command, suite.cwd)
            for words in (*steps.wrappers, *steps.commands):
                commands.append((suite.cwd, " ".join(words)))
        scripts = set()
        for folder, command in commands:
            for word in re.findall(r"[^\s='\"]+", command):
                path = posixpath.normpath(f"{folder}/{word}")
                # scripts/test.sh is part of the runner, while src/app.py is under test.
                if re.search(r"test|check|verify|\.sh$", word) and not self._is_c_product(path):
                    scripts.add(path)
        return scripts

    def _is_c_product(self, path: str) -> bool:
        """A recipe names such a file only because it compiles it."""
        if not path.endswith(c_source.SUFFIXES):
            return False
        inherited = self.baseline.project if self.baseline else self.project
        return not c_source.is_test_program(inherited, path, built_by_the_tests=True)

    @cached_property
    def _known_failures(self) -> frozenset[str]:
        return frozenset(self.project.manifest.gate.known_failures)

    @cached_property
    def _queued_selectors(self) -> set[str]:
        return {acceptance.selector for acceptance in self.queued if acceptance.selector}
