"""Fail if the work begins to import a Python package that is installed here, and declared nowhere.

Its tests would pass, and every fresh install would break. Whatever is in doubt passes.
"""

import os
import posixpath
import sys
from collections.abc import Iterator

from relay.checkouts.managers import Place, managers_of
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.importers import files_with_words
from relay.gate.proof.file_roles import is_tooling
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.syntax.imports import modules_always_imported, modules_imported
from relay.syntax.source import parse
from relay.testing.file_kinds import is_in_a_dependency

# A script with this line lists its dependencies itself (PEP 723).
_INLINE_LIST = b"# /// script"


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    if (baseline := candidate.baseline) is None:
        return CheckResult()
    importers = _new_imports(candidate, baseline)
    for module in _imported_before(candidate, baseline, set(importers)):
        del importers[module]
    reasons, additions = [], []
    for module, package, its_list in _undeclared(candidate, baseline, importers):
        reasons.append(
            f"{importers[module]} imports {module}. The package {package} is installed here, but "
            "the project does not declare it, so a fresh install would break"
        )
        additions.append(f"{package} to {its_list}")
    if not reasons:
        return CheckResult()
    fix = f"Add {' and '.join(dict.fromkeys(additions))}, or do without; then repeat the command."
    return CheckResult(failure=Failure(tuple(reasons), fix))


def _new_imports(candidate: Candidate, baseline: Baseline) -> dict[str, str]:
    """Return the outside modules that a file of the product has begun to import, with that file."""
    importers: dict[str, str] = {}
    for change in baseline.changes:
        if change.deleted or not _is_python_of_the_product(candidate, change.path):
            continue
        old, new = baseline.sources(change)
        if old and new and _INLINE_LIST not in new.content:
            added = modules_always_imported(new) - modules_imported(old) - sys.stdlib_module_names
            importers = dict.fromkeys(added, change.path) | importers
    if not importers:
        return {}
    ours = {name.partition(".")[0] for path in candidate.snapshot.files for name in path.split("/")}
    return {module: path for module, path in importers.items() if module not in ours}


def _is_python_of_the_product(candidate: Candidate, path: str) -> bool:
    if not path.endswith(".py") or is_tooling(path) or is_in_a_dependency(path):
        return False
    return candidate.protection.kind(path) is None


def _imported_before(candidate: Candidate, baseline: Baseline, modules: set[str]) -> set[str]:
    """Return those of some modules that the baseline's product imports, in any way."""
    found: set[str] = set()
    if not modules:
        return found
    for path, module in files_with_words(baseline.stage, baseline.commit, modules):
        if module not in found and _is_python_of_the_product(candidate, path):
            source = parse(path, baseline.project.raw(path) or b"")
            found |= modules & modules_imported(source) if source else {module}
    return found


def _undeclared(
    candidate: Candidate, baseline: Baseline, importers: dict[str, str]
) -> Iterator[tuple[str, str, str]]:
    """Yield each module that no list brings, with its package and the list that should have it."""
    stage = baseline.stage
    place = Place(candidate.snapshot.packages_from.require_repo().checkout.top, os.environ)
    for path in sorted(set(importers.values())):
        folder = posixpath.dirname(stage.prefix + path) or "."
        managers = managers_of(stage, baseline.snapshot_tree, [folder])
        if with_a_list := [manager for manager in managers if manager.main_list]:
            nearest = with_a_list[-1]
            modules = {module for module in importers if importers[module] == path}
            for module, package in nearest.undeclared(place, modules).items():
                yield module, package, stage.from_here(nearest.main_list)
