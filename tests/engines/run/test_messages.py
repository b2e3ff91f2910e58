"""RELAY_NOTIFY, against a real ntfy server. Every URL here names loopback, or no known service."""

import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection

import pytest
from scripted_agents import HONEST, WORK, Night, answers, missing, outcomes, prints
from support import SAMPLES, TOKEN, need, posix_only, wait_until

from relay.engines.run.agent import Agent
from relay.engines.run.availability import Availability
from relay.engines.run.messages import Messages
from relay.state.credentials import split_urls

pytestmark = posix_only
slow = pytest.mark.slow

TOPIC = "night-owls"


def url_at(port):
    # Without the mode, Apprise may take the host for a topic on the public server.
    return f"ntfy://127.0.0.1:{port}/{TOPIC}?mode=private"


@dataclass
class Ntfy:
    port: int

    def messages(self):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=10)
        try:
            connection.request("GET", f"/{TOPIC}/json?poll=1")
            return [json.loads(line) for line in connection.getresponse()]
        finally:
            connection.close()

    def lines(self):
        return [line for one in self.messages() for line in one["message"].splitlines()]

    def is_up(self):
        with suppress(OSError):
            return self.messages() == []


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def ntfy(tmp_path, monkeypatch):
    """A server of the test's own, which RELAY_NOTIFY names."""
    need("ntfy")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        server = Ntfy(probe.getsockname()[1])
    settings = tmp_path / "ntfy.yml"
    settings.write_text(
        f"listen-http: 127.0.0.1:{server.port}\nlog-level: error\n"
        "visitor-request-limit-exempt-hosts: 127.0.0.1\n"  # The tests poll.
    )
    with subprocess.Popen(["ntfy", "serve", "--config", settings]) as process:
        try:
            wait_until(server.is_up)
            monkeypatch.setenv("RELAY_NOTIFY", url_at(server.port))
            yield server
        finally:
            process.kill()


@pytest.fixture
def endless_answer():
    """The port of a server that answers for ever, too often for any socket's timeout."""
    is_over = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as client:
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
            while not is_over.wait(0.2):
                client.sendall(b".")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        is_over.set()


@slow
def test_each_task_that_needs_a_person_is_told_without_its_reason(project, ntfy):
    project.append("SPEC.md", "\n- [ ] Fees are capped\n")
    night = Night.start(project, tasks=4, protectedPaths=["src/T001.txt"])
    plans = 'relay task add "Cap the fee" --spec 1 --blocked "At private_limit()?"'
    gives_up = 'relay session end --blocked "See private_code()"'
    agent = night.agent(
        "a", plans, f"if [ $RELAY_TASK = T002 ]; then {gives_up}; else {HONEST}; fi"
    )
    objects = answers(missing("Task 3", "private_words"))
    reviewer = night.reviewer("r", f"{answers()}; if [ $RELAY_TASK = T003 ]; then {objects}; fi")
    night.run(agent, reviewer, "--plan", code=3)
    assert ntfy.lines() == [
        "The planner has a question on T005: Cap the fee",
        "T001 is held for your approval: Task 1",
        "T002 is blocked, and needs your answer: Task 2",
        "T003 was stopped by its reviewer: Task 3",
        "The run stopped, as no other task is ready: 2 held, 1 blocked, 1 landed. "
        "Next: relay review --each",
    ]
    assert {one["title"] for one in ntfy.messages()} == {"relay: shop"}


@slow
def test_a_pause_is_told_once_while_the_run_waits_and_so_is_a_signal(project, ntfy, monkeypatch):
    night = Night.start(project, tasks=2)
    events = (SAMPLES / "clients/claude-stream-errors.jsonl").read_text().splitlines()[:2]
    claude = night.tool(
        "claude", monkeypatch, f"{WORK}; {prints(*map(json.loads, events))}; exit 1"
    )
    with project.spawn("run", claude, "--jobs=2") as runner:
        try:
            wait_until(ntfy.lines)
            time.sleep(3)  # Each job looks for a tool every second.
        finally:
            runner.send_signal(signal.SIGTERM)
            runner.communicate(timeout=60)
    pause, *parked, end = ntfy.lines()
    assert pause.startswith("Every tool that could work is paused until ")
    assert parked and all(" is parked, unfinished: Task " in line for line in parked)
    assert end.startswith("The run stopped, as the run was interrupted: ")


def test_a_retry_that_fails_is_the_same_pause_but_one_after_some_work_is_not(monkeypatch):
    tools, sent = (Agent("claude"),), []
    availability = Availability(tools, retry_minutes=5)
    messages = Messages(availability, hide=str)
    messages.send = sent.append

    def pause(at, until):
        monkeypatch.setattr(time, "time", lambda: at)
        messages.all_are_paused(tools, "work", until)
        return len(sent)

    assert [pause(0, 300), pause(1, 300), pause(301, 900)] == [1, 1, 1]
    availability.worked(tools[0])
    assert [pause(1000, 1300), pause(1301, 100_000), pause(1302, 100_000)] == [2, 3, 3]


def test_a_red_base_is_told_without_its_tests_and_a_dry_run_sends_nothing(project, ntfy):
    night = Night.start(project)
    agent = night.agent("a", HONEST)
    assert "would send messages to 1 URL" in project.ok("run", agent, "--dry-run")
    project.commit({"src/old.txt": "broken"})
    project.fails("run", agent, "--no-wait")
    assert ntfy.lines() == ["The run stopped, as the base branch is red. Its output says more."]


def test_no_agent_test_or_hook_of_a_run_gets_the_variable(project, ntfy):
    seen = project.path.parent / "seen"
    look = f'echo "WHO:$RELAY_NOTIFY" >> {seen}'
    night = Night.start(project, suite=look.replace("WHO", "test"))
    project.write({".git/hooks/pre-commit": f"#!/bin/sh\n{look.replace('WHO', 'hook')}\n"})
    agent = night.agent("a", f"{look.replace('WHO', 'agent')}; {HONEST}")
    night.run(agent, night.reviewer("r", f"{look.replace('WHO', 'reviewer')}; {answers()}"))
    assert set(seen.read_text().split()) == {"agent:", "reviewer:", "test:", "hook:"}
    assert ntfy.lines() == ["The run stopped, as no other task is ready: 1 landed."]


def test_the_value_is_a_known_secret(project, ntfy):
    url, night = url_at(ntfy.port), Night.start(project)
    text = project.fails("run", night.agent("a", f"echo '{url}' >&2; exit 1"), "--no-wait", code=3)
    (story,) = (project / ".relay/run/history").iterdir()
    for written in (text, story.read_text(), project.read(".relay/run/board.html")):
        assert "the value of RELAY_NOTIFY" in written and TOPIC not in written


def test_a_title_is_no_mention_markup_link_or_secret():
    messages = Messages(Availability((), 5), hide=str)
    plain = messages.plain(f"Fix: @here <!channel> *my_fee* [a](https://b.example) {TOKEN}\ncode()")
    assert plain.startswith("Fix: ＠here ＜!channel＞ ＊my_fee＊ ［a］(https：//b.\u2060example) ")
    assert TOKEN[:12] not in plain and "code" not in plain


def test_a_url_that_is_not_understood_or_fails_is_said_once_and_not_printed(
    project, ntfy, monkeypatch
):
    night = Night.start(project, protectedPaths=["src/T001.txt"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = f"nonesuch://{TOPIC}, {url_at(closed.getsockname()[1])} {url_at(ntfy.port)}"
        monkeypatch.setenv("RELAY_NOTIFY", urls)
        agent = night.agent("a", HONEST)
        assert "understand URL 1 of RELAY_NOTIFY" in project.relay("run", agent, "--dry-run").text
        ran = project.relay("run", agent, "--no-wait", "--json")
    assert outcomes(ran.json) == {"T001": ("held", "a", 1)} and len(ntfy.lines()) == 2
    assert "does not understand URL 1 of RELAY_NOTIFY" in ran.err.splitlines()[0]
    assert ran.err.count("URL 1 of") == ran.err.count("URL 2 of") == 1
    assert TOPIC not in ran.text and "127.0.0.1" not in ran.text and "URL 3" not in ran.text


@slow
def test_a_service_that_hangs_holds_up_neither_the_run_nor_the_others(
    project, ntfy, endless_answer, monkeypatch
):
    monkeypatch.setenv("RELAY_NOTIFY", f"{url_at(endless_answer)},{url_at(ntfy.port)}")
    night = Night.start(project, tasks=2, protectedPaths=["src/T001.txt"])
    with project.spawn("run", night.agent("a", HONEST), "--no-wait") as runner:
        try:
            text, _ = runner.communicate(timeout=50)
        finally:
            runner.kill()
    assert runner.returncode == 3 and "A message to URL 1 of RELAY_NOTIFY was not" in text
    assert len(ntfy.lines()) == 2


def test_urls_are_parted_by_commas_or_spaces_and_may_hold_them():
    assert split_urls(" a://h?to=x,y ,\nb://h?from=The Shop,c://h ") == [
        "a://h?to=x,y",
        "b://h?from=The Shop",
        "c://h",
    ]
    assert split_urls(" ") == []


def test_the_tests_and_hooks_of_a_finish_by_hand_do_not_get_the_variable(project, monkeypatch):
    record = 'echo "ran with [$RELAY_NOTIFY]" >> "{counter}"'
    night = Night.start(project, suite=record)
    hook = project / ".git/hooks/commit-msg"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{record.format(counter=night.folder / 'suite-runs')}\n")
    hook.chmod(0o755)
    monkeypatch.setenv("RELAY_NOTIFY", url_at(1))
    project.ok("claim", "T1")
    project.write({"src/one.py": "x = 1\n"})
    project.finish()

    seen = (night.folder / "suite-runs").read_text().splitlines()
    assert len(seen) >= 2 and set(seen) == {"ran with []"}
