"""Tell a test program in C or C++ from the product. The languages have no rule for naming one."""

import posixpath
import re

from relay.state.view import ProjectView

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp")
CMAKE_LIST = "CMakeLists.txt"

_MAIN = re.compile(r"\bmain\s*\(")
_TEST_MACRO = re.compile(r"\bTEST\w*\(")
# xmltest, but not latest.
_TEST = re.compile(r"(?i)(?<!la)(?<!con)(?<!at)test")
# fee_check, but not checksum.
_CHECK = re.compile(r"(?i)(?<![a-z])(checks?|verify)(?![a-z])")
_IF_TESTING = re.compile(r"(?ims)^if\s*\((?![^)]*\bNOT\b)[^)]*TEST[^)]*\).*?^(endif|else)")


def is_test_program(project: ProjectView, path: str, *, built_by_the_tests: bool = False) -> bool:
    """By its name, or by where CMake builds it.

    `built_by_the_tests` says that the test command names the file, as it may any of the sources.
    """
    source = project.loose_text(path)
    if not _MAIN.search(source) and not _TEST_MACRO.search(source):
        return False
    stem = posixpath.splitext(posixpath.basename(path))[0]
    # The speedtest.c of a project named speedtest is its product.
    is_the_product = stem.lower() in project.name.lower()
    if not is_the_product and (_TEST.search(stem) or (built_by_the_tests and _CHECK.search(stem))):
        return True
    return bool(_MAIN.search(source)) and _is_built_only_when_testing(project, path)


def _is_built_only_when_testing(project: ProjectView, path: str) -> bool:
    top_list = project.loose_text(CMAKE_LIST)
    named = re.compile(rf"[\s(/\"]{re.escape(path)}\b")
    return bool(named.search(top_list)) and not named.search(_IF_TESTING.sub("", top_list))
