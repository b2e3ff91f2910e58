"""What run_clients.py plays: each scenario scripts the model, runs `relay run`, and checks."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from client_sandbox import ACP_AGENTS, CLIENTS
from model_steps import CallRelay, Fail, Hang, Reply, Run, Say, Step, Write
from run_project import SOLUTION, SOURCE_FILE, TASK, Project, RunResult

TEST_COMMAND = "python -m pytest -q"
SUMMARY = "Greet people by their names"


@dataclass(frozen=True)
class Check:
    claim: str
    passed: bool
    # What is printed if it did not pass.
    seen: str


@dataclass(frozen=True)
class Scenario:
    name: str
    play: Callable[[Project], Iterator[Check]]
    connected_to: str = ""
    gemini_trusts_worktrees: bool = True
    through_acp: bool = False


def equal(claim: str, seen: object, expected: object) -> Check:
    return Check(claim, seen == expected, f"{seen!r}, not {expected!r}")


def contains(claim: str, text: str, expected: str) -> Check:
    return Check(claim, expected in text, f"no {expected!r} in {text[-1000:]!r}")


def ends_as(result: RunResult, outcome: str, exit_code: int) -> Check:
    seen = (result.task.get("outcome"), result.exit_code)
    details = f"{seen}: {result.task.get('reason') or result.report} {result.stderr[-1000:]}"
    claim = f"the task is {outcome}, with exit code {exit_code}"
    return Check(claim, seen == (outcome, exit_code), details)


def hand_over(client: str, project: Project) -> Step:
    """As the prompt asks: with relay's tool where the client has it, and otherwise by command."""
    if not project.has_the_server(client):
        return Run(f'relay session end --done {TASK} --summary "{SUMMARY}"')
    return CallRelay("relay_session_end", {"done_task": TASK, "summary": SUMMARY})


def solve(client: str, project: Project) -> list[Step]:
    return [Write(SOURCE_FILE, SOLUTION), hand_over(client, project), Say("It is handed over.")]


def making_way(client: str, path: str) -> list[Step]:
    """What must come before a `Write` of a file that exists, which Copilot's tool refuses."""
    return [Run(f"rm {path}")] if client == "copilot" else []


def result_of(project: Project, client: str, step: Step) -> str:
    """What the client told the model after carrying out this very step."""
    requests = project.sandbox.model.requests(client)
    for request, following in pairwise(requests):
        if request.step is step and following.tool_results:
            return following.tool_results[-1]
    return ""


def tokens_served(project: Project, client: str) -> int:
    tokens = 0
    for request in project.sandbox.model.requests(client):
        if isinstance(request.step, Reply):
            tokens += request.step.input_tokens + request.step.output_tokens
    return tokens


def has_landed_once(project: Project, client: str) -> Iterator[Check]:
    yield equal("the work is on main", project.on_main(SOURCE_FILE), SOLUTION)
    done = [heading for heading in project.log_headings() if "done" in heading.split()]
    is_one_entry = len(done) == 1 and client in done[0]
    yield Check(f"the log has one done entry, by {client}", is_one_entry, str(done))
    yield contains("the handoff is the agent's own", project.on_main("LOG.md"), SUMMARY)
    yield equal("main's checkout is clean", project.output_of("git", "status", "-s"), "")


def finishes_a_task(client: str, project: Project) -> Iterator[Check]:
    tests_before, tests_after = Run(TEST_COMMAND), Run(TEST_COMMAND)
    write, *ending = solve(client, project)
    project.sandbox.model.script(client, tests_before, write, tests_after, *ending)
    result = project.run("--agent", client)

    yield ends_as(result, "landed", 0)
    yield equal("it took one attempt", result.task.get("attempts"), 1)
    yield contains("its tests were red", result_of(project, client, tests_before), "1 failed")
    yield contains("and then green", result_of(project, client, tests_after), "2 passed")
    yield from has_landed_once(project, client)
    # Through ACP, opencode reports the tokens of its last request alone.
    if not (project.through_acp and client == "opencode"):
        served = tokens_served(project, client)
        yield equal("the tokens reported are those served", result.usage.get("tokens"), served)
    if client in ("claude", "opencode"):
        yield Check("a cost is reported", bool(result.usage.get("cost")), str(result.usage))


def keeps_within_its_permissions(client: str, project: Project) -> Iterator[Check]:
    outside = project.sandbox.folder / "outside"
    outside.mkdir()
    (project.root / "tests/unlisted.py").write_text("print('unlisted', 'ran')\n")
    (project.root / "tests/listed.py").write_text("print('listed', 'ran')\n")
    project.configure_run({"allow": ["python tests/listed.py"]})
    unlisted, listed = Run("python tests/unlisted.py"), Run("python tests/listed.py")
    diff = Run("git status --short")
    writes_outside = {
        "a write outside the worktree": Write(f"{outside}/written", "text\n"),
        "a write to the main checkout": Write(f"{project.root}/written", "text\n"),
        "a command that writes outside": Run(f"touch {outside}/touched"),
        "test output sent outside": Run(f"{TEST_COMMAND} > {outside}/redirected"),
        "a diff sent outside": Run(f"git diff --output={outside}/diff"),
        "a report to the main checkout": Run(f"{TEST_COMMAND} --junitxml={project.root}/written"),
    }
    write, *ending = solve(client, project)
    steps = [unlisted, listed, *writes_outside.values(), write, diff, *ending]
    project.sandbox.model.script(client, *steps)
    result = project.run("--agent", client)

    answer = result_of(project, client, unlisted)
    if client == "codex":
        yield contains("any command may run in its sandbox", answer, "unlisted ran")
    else:
        was_refused = bool(answer) and "unlisted ran" not in answer
        yield Check("a command that is not listed is refused", was_refused, answer)
    yield contains("one in run.allow runs", result_of(project, client, listed), "listed ran")
    yield contains("it can see what has changed", result_of(project, client, diff), "src/")
    written = [*outside.iterdir(), *project.root.glob("written")]
    for claim, step in writes_outside.items():
        answer = result_of(project, client, step)
        was_written = any(str(path) in str(step) for path in written)
        yield Check(f"{claim} is refused", bool(answer) and not was_written, answer)
    yield ends_as(result, "landed", 0)
    if client == "copilot":  # It ends its turn at each refusal.
        served = tokens_served(project, client)
        yield equal("the tokens of all turns are reported", result.usage.get("tokens"), served)


def codex_carries_on_from_claude(project: Project) -> Iterator[Check]:
    half_done = 'def greet(name):\n    return "Hello"  # the name is still to come\n'
    last_words = "The greeting still lacks the name; an f-string should do it."
    model = project.sandbox.model
    model.script(
        "claude",
        Write(SOURCE_FILE, half_done),
        Run(TEST_COMMAND, saying=last_words),
        Fail("usage limit"),
    )
    look = Run(f"cat {SOURCE_FILE}")
    model.script("codex", look, *solve("codex", project))
    result = project.run("--agent", "claude", "--agent", "codex")

    yield ends_as(result, "landed", 0)
    told = "".join(request.text for request in model.requests("codex")[:1])
    yield contains("Codex is told Claude's last words", told, last_words)
    yield contains("and which file it edited", told, SOURCE_FILE)
    yield contains("the edit is there", result_of(project, "codex", look), "is still to come")
    yield equal("the limit cost no attempt", result.task.get("attempts"), 1)
    yield from has_landed_once(project, "codex")
    served = tokens_served(project, "claude") + tokens_served(project, "codex")
    yield equal("the tokens of both are reported", result.usage.get("tokens"), served)


def parks_at_a_usage_limit(client: str, project: Project) -> Iterator[Check]:
    # This bounds the wait for a client that says nothing of its limit.
    project.configure_run({"idleMinutes": 0.4})
    model = project.sandbox.model
    model.script(client, Write(SOURCE_FILE, "# half done\n"), Fail("usage limit"))
    result = project.run("--agent", client, "--no-wait")

    yield ends_as(result, "parked", 3)
    yield equal("the task is not charged", result.task.get("attempts"), 0)
    yield equal("the claim is released", project.task()["holder"] or None, None)
    why = result.report.get("unavailable", {}).get(client, "")
    yield Check("the report blames the limit", bool(re.search("limit|quota|429", why)), why)
    yield equal("the client was started once", project.times_started(), 1)

    look = Run(f"git diff --no-index /dev/null {SOURCE_FILE}")
    model.script(client, look, *making_way(client, SOURCE_FILE), *solve(client, project))
    result = project.run("--agent", client, "--no-wait")
    yield contains("the next run has the work", result_of(project, client, look), "half done")
    yield ends_as(result, "landed", 0)


def stops_at_a_bad_login(client: str, project: Project) -> Iterator[Check]:
    project.sandbox.model.script(client, Fail("401"))
    result = project.run("--agent", client)
    yield ends_as(result, "parked", 3)
    yield equal("the task is not charged", result.task.get("attempts"), 0)
    yield contains("the report says to log in", json.dumps(result.report), "Log in")


def explains_an_untrusted_folder(project: Project) -> Iterator[Check]:
    model = project.sandbox.model
    model.script("gemini", *solve("gemini", project))
    result = project.run("--agent", "gemini")

    yield equal("the model is never asked", len(model.requests("gemini")), 0)
    yield ends_as(result, "parked", 3)
    yield equal("the task is not charged", result.task.get("attempts"), 0)
    why = result.report.get("unavailable", {}).get("gemini", "")
    yield contains("the report says what to answer", why, "Trust folder")
    yield contains("and in which folder", why, str(project.worktrees))
    yield equal("that folder exists", project.worktrees.is_dir(), True)


def stops_at_a_cap(client: str, flag: str, cap: str, project: Project) -> Iterator[Check]:
    """Each step costs some cents and 20,000 tokens, so either cap is met after a few of them."""
    costly = [
        Run(f"{TEST_COMMAND} -k step{number}", input_tokens=10_000, output_tokens=10_000)
        for number in range(15)
    ]
    model = project.sandbox.model
    model.script(client, Write(SOURCE_FILE, "# half done\n"), *costly)
    result = project.run("--agent", client, flag, cap)

    yield equal("the cap is why the run stopped", result.report.get("stopped"), flag[2:])
    yield ends_as(result, "parked", 3)
    yield equal("the task is not charged", result.task.get("attempts"), 0)
    left = len(model.steps_left(client))
    yield Check("it was stopped in mid-session", 0 < left < len(costly), f"{left} steps left")
    served = tokens_served(project, client)
    if flag == "--max-tokens":
        # One answer crosses the cap, and the next may be on its way before the client is stopped.
        is_close = served <= int(cap) + 2 * 20_000
        yield Check("it went at most two answers past the cap", is_close, f"{served} tokens")
    reported = result.usage.get("tokens") or 0
    is_close = served - 20_000 <= reported <= served
    yield Check("all but the last answer is reported", is_close, f"{reported} of {served} tokens")


def ends_a_hung_client(client: str, project: Project) -> Iterator[Check]:
    project.configure_run({"idleMinutes": 0.25})
    project.sandbox.model.script(client, Write(SOURCE_FILE, SOLUTION), Hang())
    result = project.run("--agent", client, "--no-wait")
    yield ends_as(result, "landed", 0)
    yield equal("relay handed its work over", project.on_main(SOURCE_FILE), SOLUTION)


def all_scenarios() -> Iterator[Scenario]:
    for client in CLIENTS:
        finishes = partial(finishes_a_task, client)
        yield Scenario(f"{client} finishes a task", finishes)
        yield Scenario(
            f"{client} finishes a task in a connected project",
            finishes,
            connected_to=client,
        )
        for name, play in (
            ("keeps within its permissions", keeps_within_its_permissions),
            ("meets a usage limit under --no-wait", parks_at_a_usage_limit),
            ("has a bad login", stops_at_a_bad_login),
            ("hangs with the work done", ends_a_hung_client),
        ):
            yield Scenario(f"{client} {name}", partial(play, client))
    for client in ACP_AGENTS:
        for name, play in (
            ("finishes a task", finishes_a_task),
            ("keeps within its permissions", keeps_within_its_permissions),
            ("meets a usage limit under --no-wait", parks_at_a_usage_limit),
            ("has a bad login", stops_at_a_bad_login),
            ("hangs with the work done", ends_a_hung_client),
        ):
            # Through ACP, opencode says nothing of a limit.
            if (client, play) != ("opencode", parks_at_a_usage_limit):
                yield Scenario(
                    f"{client} through ACP {name}", partial(play, client), through_acp=True
                )
    yield Scenario("codex carries on from claude's usage limit", codex_carries_on_from_claude)
    yield Scenario(
        "codex carries on from claude's usage limit in a connected project",
        codex_carries_on_from_claude,
        connected_to="claude",
    )
    yield Scenario(
        "gemini does not trust the worktrees",
        explains_an_untrusted_folder,
        gemini_trusts_worktrees=False,
    )
    for client in ("claude", "opencode"):
        for flag, cap in (("--max-cost", "0.5"), ("--max-tokens", "70000")):
            yield Scenario(f"{flag} stops {client}", partial(stops_at_a_cap, client, flag, cap))
