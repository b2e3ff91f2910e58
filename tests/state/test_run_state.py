"""Run state that is outdated or damaged."""

import json

import pytest


@pytest.fixture
def held(project):
    project.configure(protectedPaths=["src/a"])
    project.ok("task", "add", "One")
    project.ok("claim")
    project.write({"src/a": ""})
    assert project.done("--dead-end", "Floats lose cents").code == 3
    return project


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_dropped_task_needs_no_person(held, by_hand):
    if by_hand:
        held.edit("TASKS.md", "[~] T001", "[-] T001")
    else:
        held.ok("task", "drop", "T1")
        assert "Floats lose cents" in held.ok("recall", "floats")

    assert held.json("status")["attention"] == []


@pytest.mark.parametrize("damage", [{"unknown": 1}, {"approved": 7}])
def test_a_hold_with_an_unknown_key_or_a_damaged_one_still_counts(held, damage):
    path = held / ".relay/run/held/T001.json"
    record = json.loads(path.read_text())
    record["handoff"]["unknown"] = 1
    path.write_text(json.dumps(record | damage))

    assert "T001 held" in held.ok("status")
    held.ok("approve", typed="y\n")


@pytest.mark.parametrize("content", ["[]", '{"notes": [1], "last": "x", "T001": 3}', "7", "{"])
def test_damaged_run_state_stops_no_command(held, content):
    for name in ("ids", "finished", "written", "home", "work/T001", "held/T001"):
        held.write({f".relay/run/{name}.json": content})

    for command in ("status", "session start", "task add Two", "note Hello"):
        held.ok(*command.split())
