"""Find the tests inside Rust source: test modules, test functions and doc tests."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# Comments, strings and characters, in which brackets and attributes mean nothing.
_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\b[bc]?r(\#*)".*?"\1|"(?:\\.|[^\\"])*"|'(?:\\.[^'\n]*|[^\\'\n])'""",
    re.DOTALL,
)
_ATTRIBUTES = re.compile(r"(?:#\[(?:[^\[\]]|\[[^\[\]]*\])*\]\s*)+")
_ONLY_IN_TESTS = r"cfg\(\s*(?:all\((?:[^()]|\([^()]*\))*?)?(?<!not\()\btest\b"
_MARKS_A_TEST = re.compile(rf"#\[\s*(?:{_ONLY_IN_TESTS}|[\w:]*(?:test|test_case|quickcheck)\b)")
_ITEM = re.compile(r"(?:(?:pub(?:\([^)]*\))?|async|unsafe|const)\s+)*(mod|fn)\s+(\w+)")
_TEST_MACRO = re.compile(r"\b(?:proptest|quickcheck)!\s*\{")
_DOC_COMMENT = re.compile(r"(?m)((?:^[ \t]*//[/!].*\n)+)(?:^[ \t]*#\[.*\n)*(?=(.*))")
_NAMED = re.compile(r"\b(?:fn|struct|enum|trait|mod|type|const|static|macro_rules!)\s+\w+")


@dataclass(frozen=True)
class _Part:
    """A stretch of a file. Its `key` names the same part in another version of that file."""

    key: str
    start: int
    end: int


def with_tests_of(old: str, new: str) -> str:
    """The new source with the old one's version of each test."""
    old_tests, new_tests = _by_key(_test_items(old)), _by_key(_test_items(new))
    inherited = {key: old[part.start : part.end] for key, part in old_tests.items()}
    # A test that was renamed comes back in the place of a new one. If there is no such place it
    # may have moved to another file with its code, and is accounted for by name.
    renamed = [text for key, text in inherited.items() if key not in new_tests]
    for key in new_tests:
        if key not in inherited and renamed:
            inherited[key] = renamed.pop(0)
    restored = _with_parts(new, new_tests, inherited)

    old_docs = {key: old[part.start : part.end] for key, part in _by_key(_docs(old)).items()}
    new_docs = _by_key(_docs(restored))
    examples = {}
    for key, text in old_docs.items():
        if key in new_docs and _examples(text):
            new_text = restored[new_docs[key].start : new_docs[key].end]
            if not set(_examples(text)) <= set(_examples(new_text)):
                examples[key] = text
    return _with_parts(restored, new_docs, examples)


def is_test_module(read: Callable[[str], str], path: str) -> bool:
    """Whether a file is compiled only for tests, by its own word or that of a module above it."""
    if re.search(rf"(?m)^#!\[{_ONLY_IN_TESTS}", read(path)):
        return True
    module = path.removesuffix(".rs").removesuffix("/mod")
    while module:
        folder, name = posixpath.split(module)
        parents = [f"{folder}.rs"]
        parents += [posixpath.join(folder, file) for file in ("mod.rs", "lib.rs", "main.rs")]
        for parent in parents:
            if f"mod {name};" in (source := read(parent)):
                return any(part.key == f"mod {name}" for part in _test_items(source))
        module = folder
    return False


def has_tests(source: str) -> bool:
    return any(_test_items(source))


def _test_items(source: str) -> Iterator[_Part]:
    """The outermost modules and functions that are tests, or are compiled only for tests."""
    code = _NOT_CODE.sub(lambda text: " " * len(text[0]), source)
    position = 0
    for start in re.finditer(f"{_ATTRIBUTES.pattern}|{_TEST_MACRO.pattern}", code):
        if start.start() < position:
            continue
        item = _ITEM.match(code, start.end())
        if _TEST_MACRO.match(start[0]):
            position = _end_of_item(code, start.end() - 1)
            yield _Part("macro", start.start(), position)
        elif item and _MARKS_A_TEST.search(start[0]):
            position = _end_of_item(code, item.end())
            yield _Part(f"{item[1]} {item[2]}", start.start(), position)


def _end_of_item(code: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[{}\[\];]").finditer(code, start):
        if mark[0] in "{[":
            depth += 1
        elif mark[0] in "}]":
            depth -= 1
        if depth == 0 and mark[0] in "};":
            return mark.end()
    return len(code)


def _docs(source: str) -> Iterator[_Part]:
    for comment in _DOC_COMMENT.finditer(source):
        named = _NAMED.search(comment[2])
        if comment[1].lstrip().startswith("//!"):
            yield _Part("the module", *comment.span(1))
        elif named:
            yield _Part(named[0], *comment.span(1))


def _examples(comment: str) -> list[str]:
    return comment.split("```")[1::2]


def _by_key(parts: Iterator[_Part]) -> dict[str, _Part]:
    """Parts that share a key, as two types' `fn new` do, are told apart by their order."""
    found: dict[str, _Part] = {}
    for part in parts:
        key = part.key
        while key in found:
            key += "'"
        found[key] = part
    return found


def _with_parts(source: str, parts: dict[str, _Part], texts: dict[str, str]) -> str:
    for key, part in reversed(parts.items()):
        if key in texts:
            source = source[: part.start] + texts[key] + source[part.end :]
    return source
