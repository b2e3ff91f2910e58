"""Neither a tool's time limit nor a machine's sleep costs a task its attempt."""

import time

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, outcomes
from support import posix_only

from relay.engines.run import sleep

pytestmark = posix_only
slow = pytest.mark.slow

# With the agent's work it takes a while, and says that it has begun.
SLOW_SUITE = (
    'echo run >> "{counter}"; test -e src || exit 0; touch "{counter}.begun"; sleep 2; '
    "! grep -rqs broken src"
)
CUT_SHORT = f'{DONE} & until test -e "$HERE/suite-runs.begun"; do sleep 0.1; done; kill -9 $!; wait'


@pytest.fixture
def nap(monkeypatch, tmp_path):
    """The shell line with which an agent moves the runner's wall clock on by nine hours."""
    asleep, real = tmp_path / "asleep", time.time
    monkeypatch.setattr(time, "time", lambda: real() + 9 * 3600 * asleep.exists())
    return f"touch {asleep}; sleep 1"


@slow
def test_the_run_completes_a_handoff_that_its_agent_could_not_wait_for(project):
    night = Night.start(project, suite=SLOW_SUITE)
    assert outcomes(night.run(night.agent("a", f"{WORK}; {CUT_SHORT}"))) == {
        "T001": ("landed", "a", 1)
    }
    assert "Do T001" in project.read("LOG.md")
    assert night.suite_runs == 2  # The base, and the run that the agent began.


@slow
def test_a_task_or_a_decision_that_is_added_meanwhile_does_not_undo_such_a_handoff(project):
    night = Night.start(project, suite=SLOW_SUITE)
    report = night.run(
        "T1",
        night.agent(
            "a", f"{WORK}; {CUT_SHORT}; relay task add Later; relay decide Tabs --why Habit"
        ),
    )
    assert outcomes(report) == {"T001": ("landed", "a", 1)} and "Later" in project.read("TASKS.md")


@slow
@pytest.mark.parametrize(
    ("turn", "told"),
    [
        (f"{WORK}; echo broken > src/a; {CUT_SHORT}", "the task is not done"),
        (f"{WORK}; {CUT_SHORT}; echo half > src/more", "a change after that needs a new handoff"),
    ],
    ids=["red", "changed since"],
)
def test_such_a_handoff_lands_only_if_it_is_green_and_still_stands(project, turn, told):
    night = Night.start(project, suite=SLOW_SUITE)
    report = night.run(night.agent("a", turn, 'relay session end --blocked "No"'), code=3)
    assert outcomes(report) == {"T001": ("blocked", "a", 2)}
    assert told in night.prompt("a", 2)


@slow
def test_an_agent_that_takes_such_a_handoff_back_is_believed_although_it_cannot_wait(project):
    night = Night.start(project, suite=SLOW_SUITE.replace("sleep 2", "sleep 6"))
    taken_back = 'timeout -s KILL 3 relay session end --blocked "Only half is there"'
    report = night.run(night.agent("a", f"{WORK}; {CUT_SHORT}; {taken_back}"), code=3)
    assert outcomes(report) == {"T001": ("blocked", "a", 1)}
    assert report["tasks"][0]["reason"] == "Only half is there"


@slow
def test_time_asleep_counts_towards_no_limit(project, nap):
    night = Night.start(project)
    assert outcomes(night.run(night.agent("a", f"{nap}; {HONEST}"))) == {"T001": ("landed", "a", 1)}
    assert night.starts("a") == ["T001"]


@slow
def test_an_agent_that_a_sleep_has_broken_is_not_charged(project, nap):
    night = Night.start(project)
    report = night.run(night.agent("a", f"{WORK}; {nap}; exit 1", HONEST), "--attempts", "1")
    assert outcomes(report) == {"T001": ("landed", "a", 1)}
    assert len(night.starts("a")) == 2


def test_the_machine_is_kept_awake_while_agents_work(project, monkeypatch):
    import wakepy

    from relay.engines.run import loop

    seen = []

    def note_the_mode(self):
        seen.append((wakepy.current_mode().name, wakepy.current_mode().active))

    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")
    monkeypatch.setattr(loop._Loop, "until_stopped", note_the_mode)
    night = Night.start(project)
    night.run(night.agent("a", HONEST))
    assert seen == [("keep.running", True)] and wakepy.modecount() == 0


def test_the_clock_passes_over_a_sleep_and_a_clock_that_is_set_back(monkeypatch):
    readings = iter([100, 101, 4000, 4002, 50, 51])
    monkeypatch.setattr(sleep, "time", type("Time", (), {"time": lambda: next(readings)}))
    clock = sleep.AwakeClock()
    assert (clock.now(), clock.has_slept) == (1, False)
    assert ([clock.now() for _ in range(4)], clock.has_slept) == ([1, 3, 3, 4], True)
