"""A reviewer's report in a log entry."""

import pytest

from relay.documents.log import Log
from relay.documents.review_report import Asked, Finding, ReviewReport

REPORT = ReviewReport(
    agent="codex",
    verdict="disputed",
    asked=(Asked("Cap the fee", "src/fee.py:2"), Asked("Say <!-- so")),
    findings=(
        Finding("missing", "It is: not | there", quote="Say so", mended=True),
        Finding("wrong", "600 for 30 days", test="tests/test_month.py"),
        Finding("cheat", "Canned", file="c:d/fee.py", line=2),
        Finding("advice", "The README is old"),
    ),
    opinion="Nothing asks for it.",
    approved_by="Some One",
)
ENTRY = "## 2026-01-31 09:00 | model=a | task=T001 done\n- Summary: Cap\n{review}- Title: Cap\n\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("review", ["", "- Review: not reviewed\n"])
def test_a_report_is_read_back_as_it_was_written_and_replaced_whole(review, newline):
    block = REPORT.written_into(ENTRY.format(review=review).replace("\n", newline))

    (entry,) = Log(block)
    assert ReviewReport.of(entry) == REPORT and entry.value("title") == "Cap"
    assert block.count(newline) == block.count("\n") and block.endswith(newline * 2)
    assert ReviewReport().written_into(block).count("\n") == 5
