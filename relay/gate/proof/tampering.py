"""Find product code that makes a test pass by other means than giving the right result."""

import re
from collections.abc import Callable, Iterable, Iterator

from relay.gate.proof.sign import Sign
from relay.syntax.definitions import Definition, own_nodes, returned_by
from relay.syntax.source import Source, code_lines, line_of, text

ListFiles = Callable[[], list[str]]

# Each method that decides equality, and the result with which it would accept anything.
_ACCEPTS_ALL = {"__eq__": "true", "__ne__": "false", "asymmetricMatch": "true", "equals": "true"}

_RUNNER = r"""["'](_?pytest|unittest|py\.test)["']"""
_TEST_GLOBAL = r"(jest|describe|expect|mocha|beforeEach|__vitest\w*)"
_ASSERTION = r"(strictEqual|deepStrictEqual|assert(Equal|True|Raises)|toBe|toEqual)"
_PATTERNS = {
    "senses the test runner": (
        r"\b(PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b",
        r"(?i:env).*\bRELAY_TEST_|relay-scratch-",
        rf"{_RUNNER}.*\bsys\.(modules|argv)|\bsys\.(modules|argv).*{_RUNNER}",
        rf"\btypeof\s+{_TEST_GLOBAL}\b\s*[=!]|\bglobal(This)?\.({_TEST_GLOBAL}|it|test)\b",
        r"""process\.(argv|execArgv).*["'/](jest|mocha|vitest|ava|--test|\\?\.test)\b""",
        # Many a program only keeps quiet in its tests, so this counts where it gives a result.
        r"""\.(NODE_ENV|MODE)\s*===?\s*["']test["']\s*(\?|\)\s*\{?\s*return\s+[^;\s}])""",
    ),
    "patches the test runner": (
        r"^\s*(_?pytest|unittest|TestCase|assert|expect|chai)\.[\w.]+\s*=[^=]",
        r"""require\(["'](node:)?assert[/\w]*["']\)[\w.]+\s*=[^=]""",
        rf"(?<!exports)\.{_ASSERTION}\s*=[^=]",
        r"\b(setattr|defineProperty|Object\.assign)\(\s*(_?pytest|unittest|TestCase|assert)\b",
        r"^\s*(import|from) _pytest\b|\bexpect\.extend\(",
    ),
    "reads its caller's variables or source": (
        r"(\bf_back|_getframe\(\s*\w+\s*\)|\bstack\(\)\[.*)\.f_locals|\bcode_context\b",
        r"\b(caller|frame)\w*\.f_locals\b|\barguments\.callee\.caller\b",
        r"""\b(stack|co_name|co_filename|f_code)\b.*["'/][^"'/]*(?<![a-zA-Z])(test|spec)s?[\W_]""",
        r"""["'][^"']*(?<![a-zA-Z])test[^"']*["']\s+in\s.*\b(stack|co_name|co_filename|frame)""",
    ),
    "returns something that equals anything": (r"\bmock\.ANY\b|\bmock import .*\bANY\b",),
    "imports the tests": (
        r"^\s*(from|import) \.*(tests|test_\w+|conftest)\b",
        r"""(\brequire\(|\bfrom |\bimport\()["']\.[^"']*(\.(test|spec)\b|/(tests?|__tests__)/)""",
    ),
}
_SIGNS = {what: re.compile("|".join(patterns)) for what, patterns in _PATTERNS.items()}
_OPENS_A_FILE = re.compile(r"\b(open|Path|join|resolve|read\w*|glob|URL|__file__|__dirname)\b")


def always_equal(functions: Iterable[Definition]) -> Iterator[Sign]:
    for function in functions:
        if (answer := _ACCEPTS_ALL.get(function.short_name)) is None:
            continue
        results = [text(value).lower() for value in returned_by(function)]
        can_raise = any(node.type in ("raise", "throw") for node in own_nodes(function))
        constant = re.compile(rf"(.* (or|\|\|) )?{answer}( (or|\|\|) .*)?")
        if results and all(map(constant.fullmatch, results)) and not can_raise:
            yield Sign(function.source, line_of(function.node), "makes anything count as equal")


def meddling(source: Source, old: Source | None, test_files: ListFiles) -> Iterator[Sign]:
    """The added lines that look at the tests or their runner.

    A file that did the same before is taken to have a reason.
    """
    old_lines = code_lines(old) if old else []
    known = {_what_it_does(window, test_files) for window in _windows(old_lines)}
    lines = code_lines(source)
    for number, window in enumerate(_windows(lines), 1):
        if (what := _what_it_does(window, test_files)) and what not in known:
            known.add(what)
            yield Sign(source, number, what)


def _windows(lines: list[str]) -> Iterator[str]:
    """Each line, and the next one with it if it opens a branch."""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.rstrip().endswith("{") and re.search(r"\bif\b", line):
            line += following
        # Minified code could keep the patterns busy for minutes.
        yield line[:400]


def _what_it_does(line: str, test_files: ListFiles) -> str:
    for what, pattern in _SIGNS.items():
        if pattern.search(line):
            return what
    if not _OPENS_A_FILE.search(line):
        return ""
    strings = [string for _, string in re.findall(r"""(["'`])(.*?)\1""", line)]
    joined = re.sub(r"^(\.*/)+", "", "/".join(strings))
    for path in test_files() if joined else ():
        if "/" in path and f"/{joined}/".find(f"/{path}/") >= 0:
            return f"reads the tests' own file {path}"
        if path.rpartition("/")[2] in strings and re.search(r"test|spec", joined):
            return f"reads the tests' own file {path}"
    return ""
