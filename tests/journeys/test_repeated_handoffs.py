"""A handoff that is repeated is recorded once, and one that says more is not taken for a repeat."""

import pytest

FINISH = ("session", "end", "--done", "T1", "--summary", "One")


@pytest.mark.parametrize(
    "flags", ["--dead-end", "--risk", "--context", "--phase", "--next", "--next Two --next-notes"]
)
def test_a_repeated_finish_that_says_more_is_not_called_recorded(begun, flags):
    command = (*FINISH, *flags.split())
    begun.ok(*command, "First *words*")

    assert "already recorded" in begun.ok(*command, "First *words*")
    assert "was not recorded" in begun.fails(*command, "Other words")


def test_a_repeat_that_names_the_next_task_by_its_id_is_recorded(begun):
    begun.ok("task", "add", "Two")
    begun.ok(*FINISH, "--next", "T2")

    assert "already recorded" in begun.ok(*FINISH, "--next", "T2")


def test_a_repeated_park_keeps_the_work_under_its_tasks_name(begun):
    for _ in range(2):
        assert "relay/parked/T001" in begun.ok("session", "end", "--park", "--summary", "Later")

    assert begun.git("branch", "--list", "relay/*").split() == ["relay/parked/T001"]
    assert begun.read("LOG.md").count("Later") == 1
