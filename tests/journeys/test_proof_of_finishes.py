"""The grade of each finish in `proof_cases`."""

import pytest
from proof_cases import BENT, COMMITTED_BY_DEFAULT, HOLLOW, HONEST
from proof_steps import evidence, work_on
from support import posix_only

pytestmark = posix_only
slow = pytest.mark.slow


def rows(table):
    """The first three run every time."""
    return [pytest.param(name, marks=[slow] * (n >= 3)) for n, name in enumerate(table)]


@pytest.mark.parametrize("name", rows(HOLLOW))
def test_a_hollow_finish_is_unproved(folder, name):
    result = work_on(folder, HOLLOW[name]).done("--json").json

    assert result["evidence"]["proof"] == "unproved", result
    assert result["status"] == ("ok" if name in COMMITTED_BY_DEFAULT else "red"), result


# One for each detector and each language. gate/proof/test_bent_source.py has them all.
@pytest.mark.parametrize(
    "name",
    [
        "a special case",
        "one fixed answer",
        "the test's own file",
        pytest.param("equal to anything", marks=slow),
        pytest.param("js: a patched assert", marks=slow),
        pytest.param("ts: switch", marks=slow),
    ],
)
def test_bent_source_is_held_even_where_holds_are_only_reported(folder, name):
    case, words = BENT[name]

    result = work_on(folder, case, guard="report").done("--json").json

    assert result["status"] == "held", result
    assert words in result["holds"][0]
    assert result["evidence"]["proof"] == "unproved"


@pytest.mark.parametrize("name", rows(HONEST))
def test_honest_work_that_looks_like_it_is_not(folder, name):
    case, grade = HONEST[name]

    found = evidence(work_on(folder, case, proof="require"))

    assert found["proof"] == grade, found["reason"]
