"""Under `relay run`, the prompt, the briefing and every answer tell an agent the same."""

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, answers, missing
from support import posix_only

from relay.mcp.server import create_server

pytestmark = posix_only
slow = pytest.mark.slow

GIVE_UP = 'relay session end --blocked "Only looking"'


@slow
@pytest.mark.parametrize(
    ("flags", "said", "not_said"),
    [
        ((), "Where you change what the code does, write a test", "needs no new test"),
        (("--proof", "optional"), "needs no new test", "write a test"),
        (("--acceptance", "person: It reads well"), "A person will check", "write a test"),
        (("--acceptance", "test:tests/test_new.py"), "is not there yet, write it", "Run it first"),
    ],
)
def test_the_prompt_fits_the_kind_of_task(project, flags, said, not_said):
    project.ok("task", "add", "Do it", *flags)
    night = Night.start(project, tasks=0)
    night.run(night.agent("a", GIVE_UP), code=3)
    prompt = night.prompt("a", 1)
    assert said in prompt and not_said not in prompt
    assert "changes what an existing test expects, update that test" in prompt
    assert "reviewer" not in prompt and "# Commands" in prompt


def test_an_agent_hears_nothing_of_other_tasks_nor_of_claiming_or_landing(project):
    night = Night.start(project, tasks=3)
    told = '>> "$HERE/told" 2>&1'
    second = f"relay session start {told}; {WORK}; {DONE} {told}; relay session start {told}"
    night.run("T1", "T2", night.agent("a", HONEST, second))
    answers = (night.folder / "told").read_text()
    for text in (night.prompt("a", 2), answers):
        assert not [
            word
            for word in ("T001", "T003", "relay claim", "relay land", "the user")
            if word in text
        ]
    assert answers.count("Stop here") == 2


@slow
def test_held_work_sends_nobody_to_the_next_task(project):
    project.ok("task", "add", "Do it", "--acceptance", "person: It reads well")
    night = Night.start(project, tasks=1)
    night.run("T1", night.agent("a", f'{HONEST} > "$HERE/told" 2>&1'), code=3)
    told = (night.folder / "told").read_text()
    assert "Held" in told and "Stop here" in told and "relay claim" not in told


@slow
def test_a_session_that_handed_over_is_said_to_have_done_so(project):
    night = Night.start(project)
    night.run(
        night.agent("a", f"echo Busy; {HONEST}"), night.reviewer("r", answers(missing()), answers())
    )
    assert "may send it back" in night.prompt("a", 1)
    assert "it handed over" in night.prompt("a", 2) and "no reason" not in night.prompt("a", 2)


def test_a_server_that_cannot_claim_does_not_ask_for_a_claim():
    assert "relay_claim" in create_server().instructions
    assert "relay_claim" not in create_server(tools=["session_end", "note"]).instructions
