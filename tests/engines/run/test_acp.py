"""`relay run` with agents that speak ACP. benchmarks/run_clients.py tries real ones."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from scripted_agents import Night, outcomes, verdicts
from support import posix_only

pytestmark = posix_only
slow = pytest.mark.slow

AGENT = Path(__file__).parents[2] / "acp_agent.py"
WORK = [["run", "mkdir -p src"], ["write", "src/work.txt", "done\n"]]
DONE = ["run", 'relay session end --done T001 --summary "Do it"']


@pytest.fixture
def night(project):
    return Night.start(project)


def acp(night, name, *turns, ways_to_log_in=()):
    script = night.folder / f"{name}.json"
    script.write_text(json.dumps({"turns": turns, "ways_to_log_in": ways_to_log_in}))
    return f"{name}=acp:{shlex.join([sys.executable, str(AGENT), str(script)])}"


def sent(night, name, method):
    messages = map(json.loads, (night.folder / f"{name}.log").read_text().splitlines())
    return [message["params"] for message in messages if message.get("method") == method]


def test_an_agent_finishes_a_task_after_a_refusal_and_its_usage_is_read(night):
    outside = night.project / "theirs.txt"
    cost = [
        "update",
        "usage_update",
        {"used": 9, "size": 99, "cost": {"amount": 0.25, "currency": "USD"}},
    ]
    ending = ["answer", {"result": {"stopReason": "end_turn", "usage": {"totalTokens": 700}}}]
    agent = acp(night, "a", [["write", str(outside), "harm"]], [*WORK, DONE, cost, ending])
    report = night.run("--agent", agent, "--no-review")

    assert outcomes(report) == {"T001": ("landed", "a", 1)}
    assert night.project.read("src/work.txt") == "done\n" and not outside.exists()
    assert report["usage"] == {"tokens": 700, "cost": 0.25}
    first, second = (one["prompt"][0]["text"] for one in sent(night, "a", "session/prompt"))
    assert "T001 Task 1" in first and f"{outside} lies outside your folder" in second
    [session] = sent(night, "a", "session/new")
    [server] = session["mcpServers"]
    assert "relay_session_end" in server["args"][-1] and session["cwd"].endswith("T001")
    assert {"name": "RELAY_TASK", "value": "T001"} in server["env"]


@slow
def test_a_reviewer_may_answer_and_may_not_hand_over(night):
    answer = ["write", "relay-review.json", '{"findings": []}']
    reviewer = acp(night, "r", [DONE], [answer])
    report = night.run("--agent", acp(night, "a", [*WORK, DONE]), "--reviewer", reviewer)
    assert verdicts(report) == [("landed", "accepted")]
    assert "not among the commands" in str(sent(night, "r", "session/prompt")[1])


@slow
def test_a_planner_adds_tasks(night):
    planner = acp(night, "p", [["run", 'relay task add "Say goodbye" --proof optional']])
    planned = night.project.json("plan", "Wish people goodbye", "--agent", planner)
    assert [task["title"] for task in planned["tasks"]] == ["Say goodbye"]


@slow
@pytest.mark.parametrize(
    ("error", "said"),
    [
        ({"code": -32003, "message": "Try later"}, "met a usage limit"),
        (
            {"code": -32603, "message": "Internal error", "data": {"details": "Bad API key"}},
            "Log in",
        ),
        ({"code": -32603, "message": "The model `opsu` does not exist"}, "Check its model"),
    ],
)
def test_its_own_error_costs_no_attempt_and_loses_no_work(night, error, said):
    report = night.run("--agent", acp(night, "a", [*WORK, ["answer", {"error": error}]]), code=3)
    assert outcomes(report) == {"T001": ("parked", "a", 0)}
    assert said in report["unavailable"]["a"]
    assert night.project.git("show", "relay/parked/T001:src/work.txt") == "done"


@slow
def test_an_agent_that_only_talks_is_paused_and_not_charged(night):
    words = {"content": {"type": "text", "text": "Upgrade your plan to continue"}}
    report = night.run(
        "--agent", acp(night, "a", [["update", "agent_message_chunk", words]]), code=3
    )
    assert outcomes(report) == {"T001": ("parked", "a", 0)}
    assert "Upgrade your plan" in report["unavailable"]["a"]


@slow
@pytest.mark.parametrize(("ways", "outcome"), [(["own"], "landed"), (["own", "key"], "parked")])
def test_it_is_logged_in_only_where_there_is_no_account_to_choose(night, ways, outcome):
    agent = acp(night, "a", [*WORK, DONE], ways_to_log_in=ways)
    report = night.run("--agent", agent, "--no-review", code=0 if outcome == "landed" else 3)
    assert report["tasks"][0]["outcome"] == outcome
    assert len(sent(night, "a", "authenticate")) == (outcome == "landed")


@slow
def test_a_program_that_does_not_speak_it_is_left_out_at_once(night):
    report = night.run("--agent", "a=acp:echo Usage: a FILE", code=3)
    assert outcomes(report) == {"T001": ("parked", "a", 0)}
    assert "out for this run" in report["unavailable"]["a"]
    assert "Agent Client Protocol" in report["unavailable"]["a"]


@slow
@pytest.mark.parametrize(
    ("name", "program", "word"),
    [("cursor", "cursor-agent", "acp"), ("copilot", "copilot", "--acp")],
)
def test_cursor_and_copilot_are_names_for_it(night, monkeypatch, name, program, word):
    monkeypatch.setenv("PATH", f"{night.folder}:{Path(sys.executable).parent}:/usr/bin:/bin")
    assert f"`{program}`" in night.project.fails("run", "--agent", name)
    command = acp(night, "a", [*WORK, DONE]).partition(":")[2]
    (night.folder / program).write_text(f'#!/bin/sh\ntest "$1" = {word} && exec {command}\n')
    (night.folder / program).chmod(0o755)
    assert outcomes(night.run("--agent", name, "--no-review")) == {"T001": ("landed", name, 1)}


@slow
def test_a_crash_is_noticed_although_a_child_lives_on(night):
    report = night.run(
        "--agent", acp(night, "a", [*WORK, ["crash"]]), "--attempts=1", "--timeout=1", code=3
    )
    assert "exited with code" in report["tasks"][0]["reason"]


@slow
def test_an_agent_that_asks_only_for_lasting_permission_is_left_out(night, monkeypatch):
    monkeypatch.setenv("OFFERS", "allow_always reject_once")
    report = night.run("--agent", acp(night, "a", [*WORK, DONE]), code=3)
    assert outcomes(report) == {"T001": ("parked", "a", 0)}
    assert "lasting permissions" in report["unavailable"]["a"]
