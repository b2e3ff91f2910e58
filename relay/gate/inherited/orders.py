"""Which of the baseline's tests have to run on the new code."""

import posixpath

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.gate import importers
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.conditions import orders_by_name, orders_for, orders_for_commands
from relay.gate.inherited.tree import Restoration
from relay.syntax.shared_set_up import changes_the_set_up
from relay.testing import suites
from relay.testing.job import Order
from relay.workspace.repo import Change


def least_orders(candidate: Candidate, baseline: Baseline, restoration: Restoration) -> list[Order]:
    """Return the fewest orders that show whether the baseline's tests pass on the new code.

    There are none if the work changed nothing that decides a test.
    """
    inherited = candidate.inherited_suites
    suites_changed = not set(inherited) <= set(candidate.suites)
    settings_changed = suites_changed or bool(candidate.snapshot.ignored.runner_settings)
    if not restoration.paths and not settings_changed:
        return []
    acceptances = [goal.original for goal in candidate.goals]
    # A new test file can patch the code under test, so the acceptance runs without it too.
    paths, beyond_the_suites = [], []
    for acceptance in acceptances:
        if not acceptance.selector or not baseline.has(acceptance.path):
            continue
        if acceptance.path in candidate.files_with_tests:
            paths.append(acceptance.path)
        elif acceptance.path in baseline.files:
            beyond_the_suites.append(acceptance.path)
        else:
            inherited_files = candidate.files_with_tests & baseline.files
            paths += [file for file in inherited_files if is_under(file, acceptance.path)] or [""]
    extra = orders_by_name(inherited, beyond_the_suites) + orders_for_commands(acceptances)
    if settings_changed or restoration.touches_every_test:
        return [Order(suite) for suite in inherited] + extra

    whole_suites = set()
    for suite in inherited:
        may_run_them = any(suites.owns(suite, path) for path in beyond_the_suites)
        if may_run_them and not suites.can_select_files(suite):
            whole_suites.add(suite)
    for change in restoration.tests:
        owners = [suite for suite in inherited if suites.owns(suite, change.path)]
        if change.added:
            whole_suites.update(filter(suites.new_files_affect_old_tests, owners))
        elif _sets_up_other_files_differently(baseline, change, owners):
            whole_suites.update(owners)
        elif affected := _files_affected_by(candidate, baseline, change):
            paths += affected
        else:
            whole_suites.update(owners or inherited)
    others = [suite for suite in inherited if suite not in whole_suites]
    whole = [Order(suite) for suite in inherited if suite in whole_suites]
    return whole + orders_for(others, paths) + extra


def _sets_up_other_files_differently(
    baseline: Baseline, change: Change, owners: list[Suite]
) -> bool:
    if not any(map(suites.shares_set_up, owners)):
        return False
    old, new = baseline.sources(change)
    return old is None or new is None or changes_the_set_up(old, new)


def _files_affected_by(candidate: Candidate, baseline: Baseline, change: Change) -> list[str]:
    """Return a changed test file and those that may import it; empty if all tests must run."""
    if change.deleted:
        return []
    affected = [change.path]
    for path in affected:  # The list grows as importers are found.
        if path not in candidate.files_with_tests:
            return []
        name = importers.module_name(path)
        for importer, line in importers.lines_naming(baseline.stage, baseline.commit, name):
            if importer not in affected and not _means_a_namesake(candidate, importer, line, path):
                affected.append(importer)
    return affected


def _means_a_namesake(candidate: Candidate, importer: str, line: str, test_file: str) -> bool:
    """Whether a line of product code names another module than the test file of that name.

    A line that says `fee` is taken to mean test/fee.js only if it says `test` too.
    """
    if candidate.protection.kind(importer) or importer in candidate.files_with_tests:
        return False
    folder = posixpath.dirname(test_file)
    return not is_under(importer, folder or ".") and posixpath.basename(folder) not in line
