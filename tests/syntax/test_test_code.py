"""What a change to a test file does to the tests that were there."""

import pytest

from relay.syntax.source import parse
from relay.syntax.test_code import changes_more_than_tests

A_CLASS = "class TestA:\n    rate = 1\n\n    def test_a(self):\n        assert 1\n"
A_GROUP = "describe('a', () => {\n  beforeEach(() => reset(1));\n  it('a', () => {});\n});\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.py", A_CLASS, A_CLASS + "\n    def test_b(self):\n        assert 1\n", False),
        ("a.py", A_CLASS, A_CLASS + "class TestB:\n    n = 2\n    def test_b(self): ...\n", False),
        ("a.py", A_CLASS, A_CLASS.replace("rate = 1", "rate = 2"), True),
        ("a.py", A_CLASS, f"@pytest.mark.usefixtures('db')\n{A_CLASS}", True),
        ("a.js", A_GROUP, A_GROUP.replace("  it(", "  it('b', () => {});\n  it("), False),
        ("a.js", A_GROUP, A_GROUP + "describe('b', () => { it('b', () => {}); });\n", False),
        ("a.js", A_GROUP, A_GROUP.replace("reset(1)", "reset(2)"), True),
        ("a.js", A_GROUP, A_GROUP + "beforeEach(() => reset(2));\n", True),
    ],
)
def test_adding_tests_is_told_from_changing_what_the_old_ones_rely_on(path, old, new, expected):
    assert changes_more_than_tests(parse(path, old.encode()), parse(path, new.encode())) == expected
