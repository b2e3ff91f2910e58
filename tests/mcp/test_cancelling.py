"""A call that the client cancels changes nothing, and its repeat finishes the work."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp_client import connect
from scripted_agents import WORK, Night, outcomes
from support import Folder, posix_only

pytestmark = [pytest.mark.anyio, posix_only]

DONE = {"done_task": "T1", "summary": "One"}
# Once the file `slow` is there, it waits for `go`.
WAITS = (
    'cd "$(dirname "{counter}")"; [ -f slow ] || exit 0; '
    "echo run >> suite-runs; until [ -f go ]; do sleep 0.05; done"
)
# Long enough for a call that went on to make its commit.
SECONDS_TO_GO_WRONG = 2


async def cancel_during_the_tests(agent, folder, tool, arguments):
    """Cancel a call once its tests have begun, and let them pass at once."""
    (folder / "slow").touch()
    call = asyncio.ensure_future(agent.call(tool, **arguments))
    while not (folder / "suite-runs").exists():
        assert not call.done(), call.result()
        await asyncio.sleep(0.02)
    call.cancel()
    await agent.client.list_tools()  # The server has now read the cancellation.
    (folder / "go").touch()
    await asyncio.sleep(SECONDS_TO_GO_WRONG)


def state_of(project):
    return project.git("for-each-ref"), project.contents()


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_a_cancelled_handoff_is_finished_by_its_repeat_on_the_same_run(project, mode):
    night = Night.start(project, suite=WAITS)
    async with connect(project.path, mode=mode) as agent:
        await agent.ok("relay_claim")
        project.write({"src/one.txt": "1\n"})
        before = state_of(project)

        await cancel_during_the_tests(agent, night.folder, "relay_session_end", DONE)

        assert state_of(project) == before
        assert "T001 is done" in await agent.ok("relay_session_end", **DONE)
    assert night.suite_runs == 1


@pytest.mark.parametrize("tool", ["relay_session_end", "relay_land", "relay_onboard", "publish"])
async def test_no_other_slow_call_changes_anything_once_cancelled(project, tool):
    night = Night.start(project, suite=WAITS)
    worktree = project.worktree()
    worktree.write({"src/one.txt": "1\n"})
    if tool == "relay_land":
        worktree.finish()
        project.commit({"src/other.txt": "2\n"})
    check = ["sh", "-c", WAITS.format(counter=night.folder / "suite-runs")]
    package = {"id": "lib/a", "version": "1.0.0", "description": "A", "verify": {"cmd": check}}
    arguments = {
        "relay_session_end": {"blocked": "No key", "summary": "Stuck", "root": str(worktree.path)},
        "relay_land": {"task": "T1"},
        "relay_onboard": {"accept_failures": True, "lang": "zh"},
        "publish": {"from": {"handoff.json": json.dumps(package), "a.txt": "a"}},
    }[tool]
    before = state_of(project), project.ok("pkg", "search")

    async with connect(project.path) as agent:
        await cancel_during_the_tests(agent, night.folder, tool, arguments)

        assert (state_of(project), project.ok("pkg", "search")) == before
        await agent.ok(tool, **arguments)
    assert (state_of(project), project.ok("pkg", "search")) != before


@pytest.mark.slow
def test_the_runner_commits_nothing_for_a_cancelled_call(project):
    night = Night.start(project, suite=WAITS)

    report = night.run(night.agent("a", f'{WORK}; "{sys.executable}" -c "{AGENT}" "$HERE"'))

    before, after, runs = (night.folder / "seen").read_text().split()
    assert (after, runs) == (before, "1")
    assert outcomes(report) == {"T001": ("landed", "a", 1)}


TESTS = Path(__file__).parents[1]
AGENT = (
    f"import asyncio, sys; sys.path += ['{TESTS}', '{TESTS / 'mcp'}']; import test_cancelling; "
    "asyncio.run(test_cancelling.cancel_and_repeat(sys.argv[1]))"
)


async def cancel_and_repeat(folder):
    """Be an agent of a run, which notes its branch's commit around a cancelled handoff."""
    worktree, folder = Folder(Path.cwd()), Path(folder)
    async with connect(worktree.path) as agent:
        before = worktree.head
        await cancel_during_the_tests(agent, folder, "relay_session_end", DONE)
        after = worktree.head
        await agent.ok("relay_session_end", **DONE)
    runs = (folder / "suite-runs").read_text().count("run")
    (folder / "seen").write_text(f"{before} {after} {runs}")
