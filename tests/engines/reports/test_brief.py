import json

import pytest
from mcp_client import connect
from support import SAMPLES

CASES = json.loads((SAMPLES / "brief-cases.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_result_is_handoffgens(folder, case):
    folder.write({"in.json": json.dumps(case["input"])})

    ran = folder.relay("brief", "--input", "-", stdin=json.dumps(case["input"]).encode())

    assert ran == folder.relay("build", "stray", "--input", "in.json")
    if "expected" in case:
        assert ran.out == json.dumps(case["expected"], indent=2, ensure_ascii=False) + "\n"
    else:
        assert (ran.code, ran.out) == (1, "")
        assert ran.err.startswith(f"{case['error_path']} ")


@pytest.mark.anyio
async def test_the_tool_gives_the_same(folder):
    async with connect(folder.path) as agent:
        for case in (case for case in CASES if isinstance(case["input"], dict)):
            failed, text = await agent.call("build_handoff_brief", **case["input"])
            assert (
                text.startswith(f"{case['error_path']} ")
                if failed
                else json.loads(text) == case["expected"]
            )


def test_without_input_the_facts_come_from_the_repository(project):
    project.ok("task", "add", "Later")
    project.ok("task", "add", "Now", "--priority", "high")
    project.write({"../prs.json": '[{"number": 7, "title": "Fix", "mergeable": "CONFLICTING"}]'})

    said = project.ok("brief", "--prs", "../prs.json")

    assert f"- `{project.head[:7]}` Start shop" in said
    assert said.endswith("- #7 Fix [blocked]\n\n## TODOs\n- [high] Now (T002)\n- Later (T001)\n")
