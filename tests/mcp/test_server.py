import asyncio

import click
import pytest
from mcp import types
from mcp_client import connect
from projects import PYTHON

from relay import cli
from relay.mcp.tools import TOOLS

pytestmark = pytest.mark.anyio
both_eras = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


@both_eras
async def test_the_whole_loop(folder, mode):
    async with connect(folder.path, mode=mode) as agent:
        await agent.ok("relay_init", name="shop", wait_for_previous=True)
        folder.write({name: text for name, text in PYTHON.files.items() if "/" in name})
        folder.commit()
        await agent.ok("relay_task", action="add", title="Cap", acceptance="test:tests/test_cap.py")
        assert "relay claim T001" in await agent.ok("relay_session_start", model="claude")
        await agent.ok("relay_claim", task="T1", model="claude")
        assert "claimed by claude" in await agent.fails("relay_claim", task="T1", model="claude")
        await agent.ok("relay_note", text="Floats lose cents", dead_end=True)
        await agent.ok("relay_note", text="Count in cents", why="Exact")
        end = {
            "done_task": "T1",
            "summary": "Cap fees",
            "next": {"title": "Refunds"},
            "risks": None,
        }
        assert "test_cap" in await agent.fails("relay_session_end", **end)
        folder.write(PYTHON.solution)
        assert "T001 is done" in await agent.ok(
            "relay_session_end", **end, negative_results=["Rounding"]
        )
        for tool in (
            "relay_verify",
            "relay_rules",
            "relay_sync",
            "relay_restructure",
            "relay_onboard",
        ):
            assert (await agent.ok(tool)).endswith(f"Project: {folder.path}")

    briefing = folder.clone("next").ok("session", "start")
    for said in (
        "claude, T001 done: Cap fees",
        "Floats lose cents",
        "Rounding",
        "Count in cents",
        "Refunds",
    ):
        assert said in briefing


async def test_the_lists_are_small_flat_and_complete_and_errors_are_results(project):
    project.append("TASKS.md", "".join(f"- [ ] T{n} {'Long title ' * 9}\n" for n in range(1, 300)))
    async with connect(project.path) as agent:
        listing = await agent.client.list_tools()
        wire = listing.model_dump_json(by_alias=True, exclude_none=True)
        assert len(wire.encode()) <= 10_000
        assert "approve" not in wire
        assert (wire.count("anyOf"), "outputSchema" in wire) == (1, False)  # publish's own `from`
        for resource in (await agent.client.list_resources()).resources:
            assert (
                (await agent.client.read_resource(resource.uri)).contents[0].text.startswith("# ")
            )
        assert (await agent.client.list_resource_templates()).resource_templates == []
        hints = {tool.name: tool.annotations for tool in listing.tools}
        assert all(one.read_only_hint or one.destructive_hint is not None for one in hints.values())
        assert hints["relay_note"].destructive_hint is False
        assert hints["pull"].destructive_hint is True
        for prompt in (await agent.client.list_prompts()).prompts:
            text = (await agent.client.get_prompt(prompt.name)).messages[0].content.text
            assert prompt.name.replace("-", "_") in text

        assert "must be of type string" in await agent.fails("relay_claim", task=4)
        assert "no task T999" in await agent.fails("relay_claim", task="T999")
        long = await agent.ok("relay_session_start", level="full")
        assert len(long) <= 10_000
        assert "T299" in project.read(long.partition(" is in ")[2].split("\n")[0])


async def test_a_server_started_elsewhere_finds_the_project(project):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=project.path.as_uri())])

    async with connect("/", mode="legacy", list_roots_callback=roots) as agent:
        assert (await agent.ok("relay_task")).endswith(f"Project: {project.path}")
    async with connect("/", "--tools", "task") as agent:
        assert [tool.name for tool in (await agent.client.list_tools()).tools] == ["relay_task"]
        assert "not in a relay project" in await agent.fails("relay_task")
        await agent.ok("relay_task", root=str(project.path))


async def test_a_slow_suite_is_one_run_one_commit_and_one_entry(project):
    script = "echo run >> ../runs; until [ -f ../go ]; do sleep 0.05; done"
    project.configure(gate={"suites": [{"command": ["sh", "-c", script]}]})
    project.ok("task", "add", "One")
    project.ok("session", "start")
    head, end, progress = project.head, {"done_task": "T1", "summary": "One"}, []

    async def on_progress(*report):
        progress.append(report)

    async with connect(project.path, env={"RELAY_MCP_SECONDS": "3"}) as agent:
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(agent.call("relay_session_end", **end), 0.5)
        answer = await agent.client.call_tool(
            "relay_session_end", end, progress_callback=on_progress
        )
        assert (answer.is_error, answer.content[0].text[:8]) == (False, "Running:")
        project.write({"../go": ""})
        while (text := await agent.ok("relay_session_end", **end)).startswith("Running"):
            pass

    assert "T001 is done" in text
    assert progress
    assert project.read("../runs") == "run\n"
    assert project.git("rev-parse", "HEAD^") == head
    assert project.read("LOG.md").count("task=T001") == 1


@both_eras
async def test_the_person_approves_in_the_clients_dialog(project, mode):
    project.configure(protectedPaths=["README.md"])
    project.ok("task", "add", "One")
    project.ok("session", "start")
    project.append("README.md", "A new promise\n")
    answers, shown = [False, True], []

    async def dialog(context, params):
        shown.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": answers.pop(0)})

    async with connect(project.path, mode=mode, elicitation_callback=dialog) as agent:
        end = {"done_task": "T1", "summary": "One", "approve": True}
        assert "Held" in await agent.fails("relay_session_end", **end)
        assert "T001 is done" in await agent.ok("relay_session_end", **end)

    assert "+A new promise" in shown[0]
    assert "Relay-Approved-By: Tester" in project.git("log", "-1")


async def test_the_command_lines_names_work_and_nothing_is_dropped_in_silence(project):
    async with connect(project.path) as agent:
        await agent.ok("relay_task", title="One")
        await agent.ok("relay_task", action="edit", task="T1", **{"--append-notes": "Mind"})
        assert "Ignored, as this call has no use for it: `notes`" in await agent.ok(
            "relay_task", task="T1", notes="Lost?"
        )
        assert "lease of 5 minutes" in await agent.ok("relay_claim", ttl=5)
        project.write({"src/one.py": ""})
        before = project.head, project.contents(skip=(".git/", ".relay/"))
        for near_miss in ({"doneTask": "T1"}, {"deadend": "x"}, {"next": {"titel": "Two"}}):
            assert "If you meant" in await agent.fails(
                "relay_session_end", summary="1", **near_miss
            )
        assert "twice" in await agent.fails("relay_session_end", done="T1", done_task="T2")
        assert (project.head, project.contents(skip=(".git/", ".relay/"))) == before

        said = await agent.ok(
            "relay_session_end",
            done="T1",
            summary="One",
            dead_end="Caching",
            negative_results=["Floats"],
            next="Two",
            next_acceptance="It works",
            colour="blue",
        )
        searched = await agent.client.call_tool("search", {"query": "x", "colour": "blue"})

    assert ("T001 is done" in said, "`colour`" in said) == (True, True)
    assert "`colour`" in searched.content[1].text
    assert all(text in project.read("LOG.md") for text in ("Caching", "Floats"))
    assert project.json("task", "show", "T2")["task"]["acceptance"] == "It works"


def test_every_option_of_a_command_is_an_argument_of_its_tool():
    context = click.Context(cli.relay)
    commands = {
        "relay_session_start": ["session start"],
        "relay_session_end": ["session end"],
        "relay_claim": ["claim", "release"],
        "relay_note": ["note", "decide"],
        "relay_task": [f"task {one}" for one in ("add", "list", "show", "edit", "split", "drop")],
    }
    for tool in TOOLS:
        known = {*tool.properties, *tool.aliases, *tool.unlisted, "root", "model", "session"}
        for line in commands.get(tool.name, [tool.name.removeprefix("relay_")]):
            command = cli.relay
            for word in line.split():
                command = command.get_command(context, word)
            flags = [flag for one in command.params for flag in (*one.opts, *one.secondary_opts)]
            names = {flag.lstrip("-").replace("-", "_") for flag in flags}
            assert names - known <= {"json", "format"}, line  # These only shape what is printed.
