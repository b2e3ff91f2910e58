"""Restore what decides the tests in a Makefile or the like, but not its list of sources."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher

# Lines that run tests, choose them, or can make a failing one pass.
_ABOUT_TESTS = re.compile(r"(?i)test|spec|check|assert|NDEBUG|IGNORE|SHELL|exclude|skip")
_LINKER_OPTION = re.compile(r"-[lLI]\S+|-pthread")
_VARIABLE = re.compile(r"(?m)^[\w.]+\s*[:?]?=")


def with_test_rules_of(
    old: str, new: str, *, added: Collection[str], deleted: Collection[str], among_tests: bool
) -> str:
    """The new file, except where a change concerns the tests, as all do `among_tests`.

    `added` and `deleted` are the stems of the product's source files that came and went. Even a
    line that is put back follows those, or the old tests could not be linked with the new code.
    """
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    restored = []
    changes = SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes()
    for kind, old_start, old_end, new_start, new_end in changes:
        before = "".join(old_lines[old_start:old_end])
        after = "".join(new_lines[new_start:new_end])
        heading = _heading_of(new_lines, new_start) + _heading_of(old_lines, old_start)
        concerns_tests = among_tests or _concerns_tests(before, after, heading)
        adds_a_source = not before and _names_only_product(after, added)
        if kind == "equal" or adds_a_source or not concerns_tests:
            restored.append(after)
        else:
            restored.append(_with_sources(before, after, added, deleted))
    return "".join(restored)


def _heading_of(lines: list[str], position: int) -> str:
    """The rule, call or block that an indented line belongs to."""
    while 0 < position < len(lines) and lines[position][0] in " \t":
        position -= 1
        if lines[position][0] not in " \t":
            return lines[position]
    return ""


def _concerns_tests(before: str, after: str, heading: str) -> bool:
    # A variable such as CC may be given more words, but not others.
    is_redefined = _VARIABLE.search(before) and not set(before.split()) <= set(after.split())
    return bool(is_redefined or _ABOUT_TESTS.search(before + after + heading))


def _names_only_product(text: str, added: Collection[str]) -> bool:
    """Whether new lines are about a new source file, and not about tests."""
    return not _ABOUT_TESTS.search(text) and any(_stem(word) in added for word in _words(text))


def _with_sources(before: str, after: str, added: Collection[str], deleted: Collection[str]) -> str:
    """The old lines, with the sources and libraries that the new ones add or take away."""
    old_words, new_words = _words(before), _words(after)
    restored = []
    changes = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    for kind, old_start, old_end, new_start, new_end in changes:
        if kind == "equal":
            restored += old_words[old_start:old_end]
            continue
        for word in new_words[new_start:new_end]:
            is_for_the_build = _stem(word) in added or _LINKER_OPTION.fullmatch(word)
            if is_for_the_build and word not in old_words and old_words:
                restored.append(f" {word} ")
        restored += [word for word in old_words[old_start:old_end] if _stem(word) not in deleted]
    return "".join(restored)


def _words(text: str) -> list[str]:
    """Words, and what parts them, so that joining them gives the text back."""
    return re.findall(r"\$[({]\w+[)}][^\s()]*|[^\s()]+|\s|[()]", text)


def _stem(word: str) -> str:
    """`src/fee.c` and `fee.o` both give `fee`. A word that names no file gives nothing."""
    name = word.strip("\"',").rpartition("/")[2]
    return name.rpartition(".")[0]
