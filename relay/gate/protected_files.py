"""Tell tests from product by more than their names: by what ran, and by what imports them."""

import posixpath
import re
from dataclasses import replace

from relay.gate import baseline_results, importers
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.modules import Modules
from relay.state.survey import is_source
from relay.syntax.references import imported_names
from relay.syntax.source import parse
from relay.testing.file_kinds import SUPPORT, TEST, Protection, is_test_file, outermost_test_folder
from relay.testing.frameworks import all_frameworks, framework_for
from relay.testing.suites import is_inline_test
from relay.workspace.repo import Change

# Products have folders of these names too: a specification, or tools for their users' tests.
_AMBIGUOUS_FOLDER = re.compile(r"(?i)(.*/)?(spec|e2e)|.*/test")
_HELPER = re.compile(r"(?:^|/)(testing|test_?utils?|test_?helpers?|testkit)(/.*|\.\w+)$")
_SAMPLES = re.compile(r"(?:^|/)(examples|samples|fixtures|cases|golden|expected|snapshots)/")


def protection_after_the_run(candidate: Candidate, baseline: Baseline) -> Protection:
    """The candidate's protection, corrected for the files that have changed."""
    by_name = candidate.protection
    files_with_tests, has_doctests = set(), False
    for test in baseline_results.tests_seen(candidate, baseline):
        if is_inline_test(test):
            has_doctests = has_doctests or test.file.endswith(".py")
        else:
            files_with_tests.add(test.file)

    tests, helpers, product, with_tests_inside = set(), set(), set(), set()
    for change in baseline.changes:
        path, kind = change.path, by_name.kind(change.path)
        if _is_declared_test_only(baseline, change):
            tests.add(path)
        elif kind is None and _has_tests_inside(candidate, baseline, path, has_doctests):
            with_tests_inside.add(path)
        elif path in files_with_tests:
            if kind == SUPPORT or (kind is None and not _is_imported(candidate, baseline, change)):
                tests.add(path)
        elif kind in (TEST, SUPPORT) and _is_product(candidate, baseline, change, files_with_tests):
            product.add(path)
        elif kind is None and not change.added and _only_serves_tests(candidate, baseline, change):
            helpers.add(path)
    for suite in candidate.inherited_suites:
        helpers.update(framework_for(suite).helpers_named_by_settings(baseline.project, suite.cwd))
    return replace(
        by_name,
        named=(*by_name.named, *helpers),
        tests=frozenset(tests),
        product=frozenset(product),
        with_tests_inside=frozenset(with_tests_inside),
    )


def _is_declared_test_only(baseline: Baseline, change: Change) -> bool:
    frameworks = all_frameworks().values()
    return any(framework.is_test_only(baseline.project, change.path) for framework in frameworks)


def _has_tests_inside(
    candidate: Candidate, baseline: Baseline, path: str, has_doctests: bool
) -> bool:
    if path not in baseline.files or not is_source(path):
        return False
    if path.endswith(".py"):
        return has_doctests
    marks = [framework_for(suite).INLINE_TEST_MARK for suite in candidate.inherited_suites]
    return any(mark and mark in baseline.project.loose_text(path) for mark in marks)


def _only_serves_tests(candidate: Candidate, baseline: Baseline, change: Change) -> bool:
    """Whether a helper or a sample outside the test folders is used by tests, and by them alone."""
    if helper := _HELPER.search(change.path):
        word = helper[1]
        # With tests of its own it is a product, and a bug in it must not be undone.
        if any(is_test_file(path) and word in path for path in baseline.files):
            return False
    elif not is_source(change.path) and (samples := _SAMPLES.search(change.path)):
        word = samples[1]
    else:
        return False
    kinds = set()
    for tree in (baseline.commit, baseline.snapshot_tree):
        for path, line in importers.lines_naming(baseline.stage, tree, word):
            is_use = re.search(rf"""[./"']{word}\b""", line) or importers.is_import(line)
            if is_use and not re.search(rf"(^|/){word}[./]", path):
                kinds.add(candidate.protection.kind(path))
    return bool(kinds) and None not in kinds


def _is_product(
    candidate: Candidate, baseline: Baseline, change: Change, files_with_tests: set[str]
) -> bool:
    """Whether a file that is named or placed like a test is really part of the product."""
    folder = outermost_test_folder(change.path)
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


def _is_imported(candidate: Candidate, baseline: Baseline, change: Change) -> bool:
    name = importers.module_name(change.path)
    lines = _product_lines(candidate, baseline, change, name)
    # An import of the word `test` is mostly one of a test runner.
    if name not in ("test", "tests") and any(importers.is_import(line) for _, line in lines):
        return True
    # An import may also span lines, or name the file in full.
    project = candidate.project if change.added else baseline.project
    modules = Modules(candidate.snapshot.files if change.added else baseline.files)
    for path in {path for path, _ in lines}:
        source = parse(path, project.raw(path) or b"")
        for imported in imported_names(source) if source else ():
            spellings = filter(None, (imported.module, imported.as_a_module))
            if any(modules.find(path, module) == change.path for module in spellings):
                return True
    return False


def _is_folder_used(candidate: Candidate, baseline: Baseline, change: Change, folder: str) -> bool:
    above, name = posixpath.split(folder)
    parent = re.escape(posixpath.basename(above))
    first_inside = re.escape(change.path.removeprefix(f"{folder}/").split("/")[0].split(".")[0])
    # Not `django.test` or `node:test`, which are others' modules.
    imported = re.compile(rf"""(\b{parent}[./\\]|[\s'"][./]+|import |from ){name}\b""")
    named = re.compile(rf"""\b{name}([./\\]|["'][,/ ]+["']){first_inside}\b""")
    for _, line in _product_lines(candidate, baseline, change, name):
        if named.search(line) or (importers.is_import(line) and imported.search(line)):
            return True
    return False


def _product_lines(
    candidate: Candidate, baseline: Baseline, change: Change, word: str
) -> list[tuple[str, str]]:
    """Return the product's lines that have a word, each with its file's path.

    For a file that was inherited, only the baseline counts: an import is easy to add.
    """
    tree = baseline.snapshot_tree if change.added else baseline.commit
    lines = []
    for path, line in importers.lines_naming(baseline.stage, tree, word):
        if path != change.path and candidate.protection.kind(path) is None:
            lines.append((path, line))
    return lines
