"""Reading TAP."""

import pytest

from relay.testing.frameworks.base import NoReport
from relay.testing.tap_stream import outcomes_of, parse_tap


def test_tap_with_subtests_directives_and_diagnostics():
    stream = (
        "TAP version 14\n# Subtest: fees\n    ok 1 - equal\n    not ok 2 - equal\n      ---\n"
        "      output: |\n        ok 9\n      ...\n    1..2\nnot ok 1 - fees # time=3ms\n"
        "ok 2 - refunds # SKIP later\nok 3 item \\#3\n1..3\n"
    )

    tests = outcomes_of(parse_tap(stream))

    assert [(test.name, test.result) for test in tests] == [
        ("fees", "failed"),
        ("refunds", "skipped"),
        ("item #3", "passed"),
    ]
    assert "ok 9" in tests[0].detail


@pytest.mark.parametrize("stream", ["ok 1\n", "1..2\nok 1\n", "1..1\nok 1\nBail out! No disk\n"])
def test_tap_that_stops_short_is_no_report(stream):
    with pytest.raises(NoReport):
        parse_tap(stream)


def test_tap_with_subtests_in_braces():
    stream = "not ok 1 - fees # time=3ms {\n    not ok 1 - equal\n    1..1\n}\n\nok 2 - refunds {\n    1..0\n}\n1..2\n"

    points = parse_tap(stream)

    assert [(point.name, len(point.children)) for point in points] == [("fees", 1), ("refunds", 0)]
