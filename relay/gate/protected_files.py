"""Tell tests from product by more than their names: by what ran, and by what imports them."""

import posixpath
import re
from dataclasses import replace

from relay.gate import baseline_results, importers
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.testing.file_kinds import SUPPORT, TEST, Protection, is_test_file, is_test_folder
from relay.testing.frameworks import all_frameworks
from relay.testing.suites import is_inline_test
from relay.workspace.repo import Change

# Products have folders of these names too: a specification, or tools for their users' tests.
_AMBIGUOUS_FOLDER = re.compile(r"(?i)(.*/)?(spec|e2e)|.*/test")


def protection_after_the_run(candidate: Candidate, baseline: Baseline) -> Protection:
    """The candidate's protection, corrected for the files that have changed."""
    by_name = candidate.protection
    files_with_tests, has_doctests = set(), False
    for test in baseline_results.tests_seen(candidate, baseline):
        if is_inline_test(test):
            has_doctests = has_doctests or test.file.endswith(".py")
        else:
            files_with_tests.add(test.file)

    tests, product, with_doctests = set(), set(), set()
    for change in baseline.changes:
        path, kind = change.path, by_name.kind(change.path)
        if _is_declared_test_only(baseline, change):
            tests.add(path)
        elif path in files_with_tests:
            if kind == SUPPORT or (kind is None and not _is_imported(candidate, baseline, change)):
                tests.add(path)
        elif kind in (TEST, SUPPORT) and _is_product(candidate, baseline, change, files_with_tests):
            product.add(path)
        elif kind is None and has_doctests and path.endswith(".py") and not change.added:
            with_doctests.add(path)
    return replace(
        by_name,
        tests=frozenset(tests),
        product=frozenset(product),
        with_doctests=frozenset(with_doctests),
    )


def _is_declared_test_only(baseline: Baseline, change: Change) -> bool:
    frameworks = all_frameworks().values()
    return any(framework.is_test_only(baseline.project, change.path) for framework in frameworks)


def _is_product(
    candidate: Candidate, baseline: Baseline, change: Change, files_with_tests: set[str]
) -> bool:
    """Whether a file that is named or placed like a test is really part of the product."""
    folder = _outermost_test_folder(change.path)
    if not folder:
        # Only a runner that names its files can say that this one holds no test.
        suffix = posixpath.splitext(change.path)[1]
        would_be_named = any(file.endswith(suffix) for file in files_with_tests)
        is_test = is_test_file(change.path)
        return is_test and would_be_named and _is_imported(candidate, baseline, change)
    if not _AMBIGUOUS_FOLDER.fullmatch(folder):
        return False
    for path in (*baseline.files, *candidate.snapshot.files):
        if path.startswith(f"{folder}/") and (path in files_with_tests or is_test_file(path)):
            return False
    return _is_folder_used(candidate, baseline, change, folder)


def _outermost_test_folder(path: str) -> str:
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, 1):
        if is_test_folder(name):
            return "/".join(folders[:depth])
    return ""


def _is_imported(candidate: Candidate, baseline: Baseline, change: Change) -> bool:
    lines = _product_lines(candidate, baseline, change, importers.module_name(change.path))
    return any(map(importers.is_import, lines))


def _is_folder_used(candidate: Candidate, baseline: Baseline, change: Change, folder: str) -> bool:
    above, name = posixpath.split(folder)
    parent = re.escape(posixpath.basename(above))
    first_inside = re.escape(change.path.removeprefix(f"{folder}/").split("/")[0].split(".")[0])
    # Not `django.test` or `node:test`, which are others' modules.
    imported = re.compile(rf"""(\b{parent}[./\\]|[\s'"][./]+|import |from ){name}\b""")
    named = re.compile(rf"""\b{name}([./\\]|["'][,/ ]+["']){first_inside}\b""")
    for line in _product_lines(candidate, baseline, change, name):
        if named.search(line) or (importers.is_import(line) and imported.search(line)):
            return True
    return False


def _product_lines(
    candidate: Candidate, baseline: Baseline, change: Change, word: str
) -> list[str]:
    """For a file that was inherited, only the baseline counts: an import is easy to add."""
    tree = baseline.snapshot_tree if change.added else baseline.commit
    lines = []
    for path, line in importers.lines_naming(baseline.stage, tree, word):
        if path != change.path and candidate.protection.kind(path) is None:
            lines.append(line)
    return lines
