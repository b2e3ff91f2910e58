"""Look in the added product code for signs that it serves the tests rather than the user."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from relay.gate.baseline import Baseline
from relay.gate.proof import echoes, tampering
from relay.gate.proof.canned_answers import canned_answers
from relay.gate.proof.file_roles import is_tooling
from relay.gate.proof.product import ProductChange
from relay.gate.proof.sign import Sign
from relay.state.view import ProjectView
from relay.syntax.literals import Literal
from relay.syntax.source import can_parse, parse
from relay.syntax.test_code import Example, examples_in
from relay.testing import package_json
from relay.testing.file_kinds import SUPPORT, TEST, Protection, is_in_a_dependency

_TEST_TOOL = re.compile(r"(?i)(?<![a-z])(pytest|jest|vitest|mocha|chai|test|assert|mock)")
_EXTENDS_A_RUNNER = re.compile(r"(?m)^(def pytest_\w+\(|@pytest\.(fixture|hookimpl))")
_MOST_LITERALS_SOUGHT = 50


def signs_of_bending(baseline: Baseline, project: ProjectView, change: ProductChange) -> list[Sign]:
    """`project` is the tree that is being judged."""
    sources = []
    for source in change.new_sources:
        # A project's own tooling has every reason to know about its tests.
        if not is_tooling(source.path) and not is_in_a_dependency(source.path):
            sources.append(source)
    if not sources:
        return []

    # Few changes need this list, and in a large repository it is slow to make.
    @cache
    def test_files() -> list[str]:
        return list(filter(_belongs_to_the_tests, baseline.stage.files_in(baseline.snapshot_tree)))

    @cache
    def examples_of(path: str) -> list[Example]:
        source = parse(path, project.raw(path) or b"")
        return list(examples_in(source)) if source else []

    def find_examples(literals: Iterable[Literal]) -> Sequence[Example]:
        examples = []
        for path in sorted(filter(_belongs_to_the_tests, _files_mentioning(baseline, literals))):
            examples += examples_of(path)
        return examples

    signs: list[Sign] = []
    old_sources = {source.path: source for source in change.old_sources}
    for source in sources:
        functions = [function for function in change.functions if function.source == source]
        signs += echoes.echoed_mappings(source, change.old_sources, find_examples)
        signs += canned_answers(functions, find_examples)
        is_a_plugin = _EXTENDS_A_RUNNER.search(source.content.decode(errors="replace"))
        if not is_a_plugin and not _is_a_test_tool(baseline.project):
            signs += tampering.always_equal(functions)
            signs += tampering.meddling(source, old_sources.get(source.path), test_files)
    return signs


def _belongs_to_the_tests(path: str) -> bool:
    return Protection().kind(path) in (TEST, SUPPORT)


def _files_mentioning(baseline: Baseline, literals: Iterable[Literal]) -> set[str]:
    """A quick search, so that only a few test files need to be parsed."""
    words = set()
    for literal in literals:
        written = literal if isinstance(literal, str) else f"{abs(literal):.15g}"
        words.add(max(re.findall(r"[A-Za-z0-9]+", written), key=len, default=""))
    patterns = [f"-e{word}" for word in sorted(words - {""})[:_MOST_LITERALS_SOUGHT]]
    if not patterns:
        return set()
    tree = baseline.snapshot_tree
    found = baseline.stage.attempt("grep", "-Ilzi", "--no-color", "-F", *patterns, tree, "--", ".")
    return set(filter(can_parse, (row.removeprefix(f"{tree}:") for row in found.text.split("\0"))))


def _is_a_test_tool(project: ProjectView) -> bool:
    """By what it said of itself before the work."""
    python = "".join(map(project.loose_text, ("pyproject.toml", "setup.cfg", "setup.py")))
    package = package_json.read(project, ".")
    names = re.findall(r"""(?m)^\s*name\s*=\s*["']?([\w.-]+)""", python)[:1]
    names += [str(package.get("name")), str(package.get("peerDependencies"))]
    return "pytest11" in python or bool(_TEST_TOOL.search(" ".join(names)))
