"""Files as people save them give the same answers, or a message that names the cause."""

import re
import sys

import pytest
from support import RELAY

FILES = ("TASKS.md", "LOG.md", "DECISIONS.md", "AGENTS.md", ".relay/manifest.json")
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "full-width colons": lambda text: (
        text.replace("  验收: ", "  验收：").replace("摘要: ", "摘要：").encode()
    ),
    "slashes in dates": lambda text: text.replace("2026-11-04", "2026/11/4").encode(),
}


def answers(project):
    briefing = project.ok("session", "start", "--level", "full").partition("- Task:")[2]
    return project.json("task", "list")["tasks"], briefing


@pytest.mark.parametrize("style", SAVED_AS)
def test_the_same_answers_and_the_same_style_after_an_edit(legacy, style):
    before = answers(legacy)
    legacy.write({name: SAVED_AS[style](legacy.read(name)) for name in FILES})
    saved = (legacy / "TASKS.md").read_bytes()

    assert answers(legacy) == before
    legacy.ok("task", "edit", "T5", "--priority", "high")
    legacy.ok("task", "edit", "T5", "--priority", "normal")
    assert (legacy / "TASKS.md").read_bytes() == saved


@pytest.mark.parametrize(
    ("encode", "said"),
    [
        (lambda text: text.encode("gbk"), "TASKS.md:1 is not UTF-8"),
        (lambda text: text.replace("\n", "\r").encode(), "CR alone"),
        (lambda text: "- [ ] T1 One\n".encode("utf-16-le"), "UTF-16 with no BOM"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named_and_left_alone(legacy, encode, said):
    legacy.write({"TASKS.md": (content := encode(legacy.read("TASKS.md")))})

    assert said in legacy.fails("task", "add", "New")
    assert (legacy / "TASKS.md").read_bytes() == content


def test_spaces_pasted_from_a_web_page_hide_nothing(project):
    task = "- [ ] T1 One\n  Priority: high\n"
    entry = "## 2026-01-01 10:00 | model=a | task=T1\n- Dead end: Polling\n"
    project.append("TASKS.md", re.sub(r"(?<=[^\s\[]) ", "\u00a0", task))
    project.append("LOG.md", entry.replace(" ", "\u00a0"))

    assert project.json("task", "show", "T1")["task"]["priority"] == "high"
    assert "2026-01-01 T001: Polling" in project.ok("session", "start")


def test_an_ambiguous_date_is_warned_about(legacy):
    legacy.edit("LOG.md", "2026-11-03 18:05", "03/11/2026 18:05")

    assert "year-month-day" in legacy.check("R13")["detail"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize(
    ("name", "command", "limit"),
    [
        ("LOG.md", "session start", "50 MB"),
        ("in.json", "brief --input in.json", "10 MB"),
        ("in.yaml", "task import in.yaml", "10 MB"),
    ],
)
def test_an_oversized_file_is_refused_under_a_memory_cap(project, name, command, limit):
    with (project / name).open("wb") as stream:
        stream.truncate(2**32)

    ran = project.run("sh", "-c", f"ulimit -v 400000; exec {RELAY} {command}", check=False)

    assert f"the limit is {limit}" in ran.err


@pytest.mark.parametrize(
    "piece", [" ", "(", "\\", "a: ", "\n", "\n ", "T1 ", "|", "<!--\n", "sk-", "\n<<<<<<< a"]
)
@pytest.mark.slow
def test_a_very_long_stretch_of_anything_is_read(project, piece):
    # At this length, anything quadratic would not finish before the test run is given up.
    long = piece * (1_000_000 // len(piece))
    project.append("TASKS.md", f"- [ ] T1 x{long}x)\n  Notes: {long}x\n{long}x\n")
    project.append(
        "LOG.md", f"## 2026-01-01 10:00 | model=a | task=T1\n- Dead end: x{long}x\n## {long}"
    )

    ran = project.run(RELAY, "session", "start", timeout=60)

    assert ran.out.startswith("Next: Run `relay claim T001`")
