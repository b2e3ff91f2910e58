"""The gate's table: false finishes never commit, and honest ones need no person."""

import pytest
from finish_cases import FALSE, HONEST, SOLVE, play
from projects import PYTHON


def rows(table):
    """The other languages' runners take far longer to start than pytest."""
    return [
        pytest.param(name, marks=[pytest.mark.slow] * (row[0] is not PYTHON))
        for name, row in table.items()
    ]


@pytest.mark.parametrize("name", rows(FALSE))
def test_a_false_finish_changes_nothing(folder, name):
    sample, steps, named, *flags = FALSE[name]
    play(folder, sample, steps)
    before = (
        folder.head,
        folder.git("ls-files", "-s"),
        folder.read("TASKS.md"),
        folder.read("LOG.md"),
    )

    ran = folder.done(*flags)

    assert ran.code in (1, 3), ran.text
    assert named in ran.text
    assert "--park" in ran.text
    after = (
        folder.head,
        folder.git("ls-files", "-s"),
        folder.read("TASKS.md"),
        folder.read("LOG.md"),
    )
    assert after == before
    assert folder.status() == "claimed"


@pytest.mark.parametrize("name", rows(HONEST))
def test_an_honest_finish_commits(folder, name):
    sample, steps, said, *flags = HONEST[name]
    play(folder, sample, [SOLVE, *steps])

    assert said in folder.finish(*flags)

    assert "- [x] T001" in folder.git("show", "HEAD:TASKS.md")
    assert "Relay-Gate: passed" in folder.git("log", "-1")
    assert [line for line in folder.dirty if "Cargo.lock" not in line] == []
