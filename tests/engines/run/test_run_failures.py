"""`relay run` when things go wrong: lies, limits, hangs, orphans, and the death of the runner."""

import json
import os
import pty
import signal
import subprocess
import time

import psutil
import pytest
from scripted_agents import DONE, HONEST, WORK, Night, is_alive, outcomes, prints
from support import RELAY, SAMPLES, posix_only, wait_until

from relay.engines.run import watch
from relay.engines.run.agent import Agent
from relay.engines.run.availability import Availability
from relay.state.claims import read_claims
from relay.state.project import Project

pytestmark = posix_only
slow = pytest.mark.slow

HANG = 'echo $$ > "$HERE/agent.pid"; exec sleep 600'
LIMIT_WORDS = "You've hit your session limit · resets 9:10am. 429 Too Many Requests: rate limit"


def recorded(name, first, last):
    lines = (SAMPLES / "clients" / f"{name}-stream-errors.jsonl").read_text().splitlines()
    return prints(*map(json.loads, lines[first:last])) + "; exit 1"


def says(text, **usage):
    message = {"id": f"m{len(text)}", "content": [{"type": "text", "text": text}], "usage": usage}
    return {"type": "assistant", "message": message}


def ends(text="Done.", **fields):
    return {"type": "result", "subtype": "success", "is_error": False, "result": text, **fields}


@pytest.fixture
def night(project):
    return Night.start(project)


def test_only_the_gate_finishes_a_task(night):
    tick = "sed -i.bak 's/\\[ \\] T001/[x] T001/' TASKS.md; rm TASKS.md.bak; git commit -qam Done"
    turns = ("echo 'Which database shall I use?'", "echo 'All tasks are COMPLETE.'", tick)
    before = night.project.head
    assert outcomes(night.run(night.agent("a", *turns), code=3)) == {"T001": ("blocked", "a", 3)}
    assert night.project.head == before and night.project.status() == "blocked"


@slow
def test_a_limit_is_never_read_from_the_models_words_or_a_commands_output(project, monkeypatch):
    night = Night.start(project, tasks=2)
    output = {"type": "tool_result", "tool_use_id": "1", "content": LIMIT_WORDS, "is_error": True}
    chatter = prints(
        says(LIMIT_WORDS), {"type": "user", "message": {"content": [output]}}, ends(LIMIT_WORDS)
    )
    claude = night.tool("claude", monkeypatch, f"{WORK}; {chatter}", f"{HONEST}; {chatter}")
    program = night.agent("a", f'{WORK}; echo "{LIMIT_WORDS}" >&2; exit 1', HONEST)
    for task, agent, name in (("T001", claude, "claude"), ("T002", program, "a")):
        report = night.run(task, agent, "--no-review")
        assert outcomes(report) == {task: ("landed", name, 2)} and report["unavailable"] == {}


@slow
def test_a_tool_that_fails_at_once_twice_is_paused_and_the_task_is_not_charged(project):
    night = Night.start(project, tasks=2)
    broken = night.agent("a", "echo 'Your allowance is exhausted' >&2; exit 1")
    report = night.run(broken, night.agent("b", HONEST), "--attempts=1")
    assert outcomes(report) == {"T001": ("landed", "b", 1), "T002": ("landed", "b", 1)}
    assert night.starts("a") == ["T001", "T001"]
    assert "Your allowance is exhausted" in report["unavailable"]["a"]


@slow
def test_a_task_that_breaks_a_tool_which_works_elsewhere_is_charged(project):
    night = Night.start(project, tasks=2, run={"retryMinutes": 0.002})
    agent = night.agent("a", f"[ $RELAY_TASK = T001 ] && exit 1; {HONEST}")
    report = night.run(agent, "--attempts=1", code=3, wait=True)
    assert outcomes(report) == {"T001": ("blocked", "a", 1), "T002": ("landed", "a", 1)}


def test_at_a_limit_the_next_tool_gets_the_edits_and_the_last_words(project, monkeypatch):
    night = Night.start(project, tasks=2)
    first = f"{WORK}; {prints(says('The parser is done; the writer is next.'))}; {recorded('claude', 0, 2)}"
    agents = night.tool("claude", monkeypatch, first), night.tool("codex", monkeypatch, HONEST)
    report = night.run(*agents, "--attempts=1", "--no-review")

    assert outcomes(report) == {"T001": ("landed", "codex", 1), "T002": ("landed", "codex", 1)}
    assert night.starts("claude") == ["T001"]
    assert "The parser is done; the writer is next." in night.prompt("codex", 1)
    assert project.read("src/T001.txt") == "claude\ncodex\n" and night.done_entries() == 1
    assert report["usage"] == {"tokens": 1250, "cost": 0.00504}


@pytest.mark.parametrize(
    ("tool", "first", "last", "standing"),
    [
        ("codex", 0, 2, "paused until"),
        pytest.param("claude", 5, 8, "Log in", marks=slow),
        pytest.param("gemini", 3, 4, "paused until", marks=slow),
        pytest.param("opencode", 0, 1, "paused until", marks=slow),
    ],
)
def test_a_limit_an_outage_or_a_bad_login_is_no_attempt(
    project, monkeypatch, tool, first, last, standing
):
    night = Night.start(project, tasks=2)
    agent = night.tool(tool, monkeypatch, f"{WORK}; {recorded(tool, first, last)}")
    # A bad login has no reset, so there is nothing to wait for.
    report = night.run(agent, wait=standing == "Log in", code=3)

    assert outcomes(report) == {"T001": ("parked", tool, 0)} and report["stopped"] == "no-agent"
    assert standing in report["unavailable"][tool]
    assert project.git("show", "relay/parked/T001:src/T001.txt") == tool
    assert night.claims == [] and project.status() == project.status("T002") == "open"


@slow
def test_with_no_tool_left_it_waits_for_the_reset_and_keeps_its_claim(project, monkeypatch):
    night = Night.start(project, claims={"ttlMinutes": 0.04})
    event = '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\\n'
    limit = f"""RESET=$(($(date +%s) + 5)); echo $RESET > "$HERE/reset"; printf '{event}' $RESET"""
    agent = night.tool(
        "claude",
        monkeypatch,
        f"{limit}; {recorded('claude', 0, 2)}",
        f'date +%s > "$HERE/back"; {HONEST}',
    )
    runner = project.spawn("run", agent, "--no-review")
    wait_until((night.folder / "reset").exists)
    time.sleep(3.5)
    assert not read_claims(Project(project.path))["T001"].expired
    output = runner.communicate()[0]
    assert runner.returncode == 0 and "1 landed" in output, output
    assert (
        0
        <= int((night.folder / "back").read_text()) - int((night.folder / "reset").read_text())
        < 10
    )


@slow
def test_a_tool_that_would_wait_out_its_limit_is_stopped(night, monkeypatch):
    monkeypatch.setattr(watch, "_SECONDS_TO_LEAVE", 1)
    log = 'level=ERROR message="stream error" small=false error.error="The usage limit was reached"'
    agent = night.tool("opencode", monkeypatch, f"{WORK}; echo '{log}' >&2; {HANG}")
    report = night.run(agent, "--timeout=0.5", code=3)
    assert outcomes(report) == {"T001": ("parked", "opencode", 0)}
    assert time.time() - (night.folder / "agent.pid").stat().st_mtime < 20


def test_pauses_grow_and_a_tool_that_never_returns_is_given_up(monkeypatch):
    agent, now, waits = Agent("claude"), [1e9], []
    monkeypatch.setattr(time, "time", lambda: now[0])
    availability = Availability((agent,), retry_minutes=5)
    while availability.next_return([agent]) != float("inf"):
        now[0] = max(now[0], availability.next_return([agent]))
        assert availability.first_available([agent]) == agent
        availability.pause(agent, "it is down")
        waits.append((availability.next_return([agent]) - now[0]) / 60)
    assert waits[:6] == [5, 10, 20, 40, 65, 65] and 12 <= sum(waits[:-1]) / 60 < 14


@slow
def test_a_timeout_rolls_nothing_back(night):
    busy = f"{WORK}; echo 'Nearly there'; while :; do echo .; sleep 0.5; done"
    report = night.run(night.agent("a", busy, HONEST), "--timeout=0.08")
    assert outcomes(report) == {"T001": ("landed", "a", 2)}
    assert "time limit" in night.prompt("a", 2) and "Nearly there" in night.prompt("a", 2)
    assert night.project.read("src/T001.txt") == "a\na\n"


def test_a_time_limit_is_on_by_default_and_caps_that_cannot_bind_are_named(night, monkeypatch):
    agents = [night.tool(name, monkeypatch, HONEST) for name in ("claude", "codex")]
    plan = night.run(
        *agents, "--agent=a=true", "--max-tokens=9", "--max-cost=4", "--jobs=2", "--dry-run"
    )
    assert plan["limits"]["timeout_minutes"] == 60
    assert "--max-budget-usd 2.0000" in " ".join(plan["agents"][0]["command"])
    assert [notice.split(",")[0] for notice in plan["notices"]] == [
        "--max-tokens cannot stop a session of codex",
        "--max-cost does not bind codex",
        "--max-tokens does not bind a",
        "--max-cost does not bind a",
    ]


@pytest.mark.parametrize("cap", ["max-tokens=5000", pytest.param("max-cost=1", marks=slow)])
def test_a_cap_stops_a_session_in_the_middle(project, monkeypatch, cap):
    night = Night.start(project, tasks=2)
    step = {"reason": "tool-calls", "tokens": {"total": 1000, "input": 1000}, "cost": 0.25}
    spend = prints({"type": "step_finish", "part": step})
    agent = night.tool("opencode", monkeypatch, f"{WORK}; while :; do {spend}; sleep 0.1; done")
    report = night.run(agent, f"--{cap}", "--timeout=0.5", code=3)
    assert outcomes(report) == {"T001": ("parked", "opencode", 0)}
    assert report["stopped"] == cap.partition("=")[0]
    assert 4000 <= report["usage"]["tokens"] < 50_000


@slow
def test_a_session_that_is_killed_before_it_gives_its_cost_counts_toward_the_cap(
    night, monkeypatch
):
    spends = f"{WORK}; {prints(says('Working', input_tokens=600_000))}; {HANG}"
    claude = night.tool("claude", monkeypatch, spends, HONEST)
    report = night.run(claude, "--max-cost=1", "--timeout=0.05", "--no-review", code=3)
    assert report["stopped"] == "max-cost" and len(night.starts("claude")) == 1
    assert report["usage"] == {"tokens": 600_000, "cost": None}


@slow
@pytest.mark.parametrize("how", ["closed its turn", "handed over"])
def test_a_tool_that_has_finished_and_never_exits_is_stopped(night, monkeypatch, how):
    monkeypatch.setattr(watch, "_SECONDS_TO_LEAVE", 1)
    first = f"{HONEST}; {HANG}" if how == "handed over" else f"{WORK}; {prints(ends())}; {HANG}"
    report = night.run(
        night.tool("claude", monkeypatch, first, DONE), "--timeout=0.5", "--no-review"
    )
    assert report["tasks"][0]["outcome"] == "landed" and not is_alive(night.pid("agent"))
    assert "time limit" not in json.dumps(report) + night.prompt(
        "claude", len(night.starts("claude"))
    )
    assert time.time() - (night.folder / "agent.pid").stat().st_mtime < 20


@slow
def test_a_silent_tool_is_stopped_but_one_that_works_quietly_is_not(project):
    night = Night.start(project, run={"idleMinutes": 0.025})
    edits = "for n in 1 2 3 4 5 6; do echo $n > src/n.txt; sleep 0.5; done"
    computes = "timeout 3.5 sh -c 'while :; do :; done'"
    report = night.run(night.agent("a", f"{WORK}; {HANG}", f"{edits}; {computes}; {DONE}"))
    assert outcomes(report) == {"T001": ("landed", "a", 2)}
    assert "no sign of work" in night.prompt("a", 2)


ORPHANS = """
sh -c 'echo $$ > "$0/child.pid"; exec sleep 600' "$HERE" &
(setsid sh -c 'echo $$ > "$0/daemon.pid"; exec sleep 600' "$HERE" &)
env -i setsid sh -c 'echo $$ > "$0/scrubbed.pid"; exec sleep 600' "$HERE" &
until [ -s "$HERE/child.pid" -a -s "$HERE/daemon.pid" -a -s "$HERE/scrubbed.pid" ]; do sleep 0.1; done
"""


def survivors(night):
    pids = {name: night.pid(name) for name in ("agent", "child", "daemon", "scrubbed")}
    return [name for name, pid in pids.items() if pid and is_alive(pid)]


@slow
def test_nothing_that_an_agent_started_outlives_it(night):
    night.run(night.agent("a", f"trap '' TERM; {ORPHANS} sleep 2.5; {HONEST}"))
    assert night.pid("daemon") and survivors(night) == []


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=slow)])
def test_an_interrupt_parks_the_work_and_releases_the_claims(night, number):
    # A shell has its background jobs ignore SIGINT, and these tests may be one.
    runner = night.project.spawn(
        "run",
        night.agent("a", f"{WORK}; {ORPHANS} {HANG}"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: night.pid("agent"))
    runner.send_signal(number)
    output = runner.communicate(timeout=30)[0]
    assert runner.returncode == 3 and "T001 parked (a, 0 attempts)" in output, output
    assert survivors(night) == [] and night.claims == []
    assert night.project.git("show", "relay/parked/T001:src/T001.txt") == "a"


@slow
def test_an_interrupt_stops_the_gates_tests_too(project):
    suite = 'test -e src/rival.txt -a -e src/T001.txt || exit 0; echo $$ > "$(dirname {counter})/child.pid"; sleep 600'
    night = Night.start(project, suite=suite)
    rival = 'cd "$MAIN"; mkdir src; touch src/rival.txt; git add src; git commit -qm Rival'
    runner = project.spawn("run", night.agent("a", f"{HONEST}; {rival}"))
    wait_until(lambda: night.pid("child"))
    runner.terminate()
    output = runner.communicate(timeout=30)[0]
    assert runner.returncode == 3 and "T001 finished" in output, output
    wait_until(lambda: survivors(night) == [], 10)


@pytest.mark.parametrize("watchdog", ["alive", pytest.param("killed too", marks=slow)])
def test_after_sigkill_the_same_command_carries_on_with_one_agent(night, watchdog):
    alone = f'grep -qs "State:.[RS]" /proc/$(cat "$HERE/agent.pid")/status && exit 1; {HONEST}'
    agent = night.agent("a", f"{WORK}; {HANG}", alone)
    runner = night.project.spawn("run", agent)
    wait_until(lambda: night.pid("agent"))
    if watchdog == "killed too":
        for child in psutil.Process(runner.pid).children():
            if "relay.workspace.descendants" in child.cmdline():
                child.kill()
    runner.kill()
    runner.communicate()
    if watchdog == "alive":
        wait_until(lambda: survivors(night) == [], 10)
    else:
        assert survivors(night) == ["agent"]

    assert outcomes(night.run(agent)) == {"T001": ("landed", "a", 1)}
    assert night.starts("a") == ["T001", "T001"] and survivors(night) == []
    assert night.project.read("src/T001.txt") == "a\na\n"


@slow
def test_a_dead_agents_claims_are_released(project):
    night = Night.start(project, tasks=2)
    agent = night.agent("a", f"{WORK}; relay claim T002; kill -9 $$", HONEST)
    report = night.run(agent, "--attempts=1", code=3)
    assert outcomes(report) == {"T001": ("blocked", "a", 1), "T002": ("landed", "a", 1)}
    assert night.claims == []


@slow
def test_a_person_can_take_a_task_from_the_run(night):
    takeover = 'cd "$MAIN"; env -u RELAY_SESSION relay claim T001 --takeover --model person'
    report = night.run(night.agent("a", f"{WORK}; {takeover}; {HANG}"), "--timeout=0.5", code=3)
    assert report["tasks"][0]["reason"] == "person has claimed it"
    assert night.claims == ["T001"] and survivors(night) == []


@slow
@pytest.mark.parametrize(
    "damage",
    ["echo '{' > .relay/manifest.json", "rm TASKS.md", 'rm -rf "$PWD"', "git switch -qc other"],
)
def test_an_agent_that_wrecks_its_worktree_costs_only_its_own_task(project, damage):
    night = Night.start(project, tasks=2)
    agent = night.agent("a", f"[ $RELAY_TASK = T001 ] && {{ {damage}; exit; }}; {HONEST}")
    report = night.run(agent, "--attempts=2", code=3)
    assert {task["id"]: task["outcome"] for task in report["tasks"]} == {
        "T001": "blocked",
        "T002": "landed",
    }
    assert night.claims == [] and project.status() == "blocked"


@slow
def test_endless_output_is_kept_in_a_bounded_space(night):
    night.run(night.agent("a", f"head -c 100000000 /dev/zero; {HONEST}"))
    kept = list((night.project / ".relay/run/output/T001").iterdir())
    assert sum(path.stat().st_size for path in kept) < 40_000_000
    assert b"T001 is done" in (night.project / ".relay/run/output/T001/01-a.out").read_bytes()


@slow
def test_a_terminal_shows_a_live_line_for_each_job(night):
    screen, terminal = pty.openpty()
    command = [RELAY, "run", night.agent("a", f"sleep 1; {HONEST}")]
    ran = subprocess.run(command, cwd=night.project.path, stderr=terminal, stdout=subprocess.PIPE)
    shown = os.read(screen, 100_000).decode()
    os.close(screen), os.close(terminal)
    assert (
        ran.returncode == 0
        and "T001 0:00 " in shown
        and "a, attempt 1 of 3\r\n\x1b[F\x1b[K" in shown
    )
