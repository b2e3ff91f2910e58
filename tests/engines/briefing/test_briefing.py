import pytest

BOUNDS = {"emergency": 400, "minimal": 2000, "standard": 8000}


def entry(number, task, *lines):
    return (
        f"\n## 2026-01-01 10:00 | model=m{number} | task={task}\n- Summary: Work {number}\n"
        + "".join(f"- {line}\n" for line in lines)
    )


@pytest.mark.parametrize("word", ["word ", "很长"])
def test_every_level_keeps_its_bound_at_any_size(project, word):
    long = word * 300
    tasks = [f"- [ ] T{n} {long if n < 20 else 'Task'}\n" for n in range(2, 10_001)]
    project.append(
        "TASKS.md",
        "".join([f"- [ ] T1 First {long}\n  Acceptance: {long}\n  Notes: {long * 20}\n", *tasks]),
    )
    project.append(
        "TASKS.md",
        "".join(f"- [x] T{n} By hand\n- [~] T{n + 99} Left\n" for n in range(20_000, 20_050)),
    )
    heavy = [f"{label}: {long}" for label in ("Dead end", "Risk", "Context", "Next")]
    project.append(
        "LOG.md", "".join(entry(n, "T2 done", *heavy[: 4 if n < 30 else 0]) for n in range(10_000))
    )
    project.append("DECISIONS.md", f"\n## 2026-01-01 — {long}\n- Why: {long}\n" * 30)
    project.ok("claim", "T1")
    project.ok("note", word * (60_000 // len(word.encode())))

    for level, bound in BOUNDS.items():
        briefing = project.ok("session", "start", "--level", level)
        assert len(briefing.encode()) <= bound
        assert briefing.startswith("Next: Continue T001, then `relay session end --done T001")
        assert "T001 First" in briefing
    for heading in (
        "Notes since",
        "Last handoff",
        "Dead ends",
        "Decisions",
        "Risks",
        "Failing rules",
    ):
        assert f"## {heading}" in briefing
    assert "more: `relay recall WORDS`" in briefing


def test_the_full_level_is_a_whole_handoff_document(project):
    project.ok("task", "add", "One")
    project.ok("decide", "Use cents", "--why", "Exact")
    project.finish(
        "--phase", "Beta", "--risk", "Slow disk", "--context", "Port 81", "--next", "Two"
    )
    project.ok("task", "add", "Three")

    full = project.json("session", "start", "--level", "full", "--model", "codex")["briefing"]

    for said in (
        "For codex",
        "Phase: Beta",
        "## Current state",
        "## Completed work",
        "Evidence: no tests",
    ):
        assert said in full
    for said in ("why: Exact", "Port 81", "Slow disk", "## Next actions\n- T003 Three"):
        assert said in full


@pytest.mark.parametrize(
    ("title", "dead_end"),
    [
        ("Retry failed webhooks", "Retrying a webhook inline blocks the worker"),
        ("导出借阅清单", "借阅清单不加 BOM 会乱码"),
    ],
)
def test_an_old_archived_dead_end_comes_back_when_it_bears_on_the_task(project, title, dead_end):
    noise = [
        entry(n, "none", f"Dead end: Cache number {n} went stale, 缓存失效") for n in range(300)
    ]
    project.append(
        "LOG.md", "".join([*noise[:250], entry(0, "none", f"Dead end: {dead_end}"), *noise[250:]])
    )
    project.ok("archive")
    project.ok("task", "add", title)

    assert dead_end in project.ok("session", "start").partition("## Dead ends\n")[2].split("\n")[0]
    assert (
        dead_end
        in project.json("recall", title)["hits"][1]["text"]
        + project.json("recall", title)["hits"][0]["text"]
    )


@pytest.mark.parametrize("edits_survive", [True, False])
def test_a_killed_session_is_resumed_from_the_briefing_alone(project, edits_survive):
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two")
    project.ok("claim", "T1", "--model", "claude")
    project.write({"src/parser.py": "first"})
    project.ok("note", "The parser is done", "--model", "claude")
    project.write({"src/writer.py": "second"})
    index, head = project.git("ls-files", "-s"), project.head
    project.ok("note", "Streaming does not work", "--dead-end", "--model", "claude")
    assert (project.git("ls-files", "-s"), project.head) == (index, head)
    if not edits_survive:
        project.git("clean", "-fdq", "src")

    briefing = project.ok("session", "start", "--model", "codex")

    assert "The parser is done" in briefing
    assert "Dead end: Streaming does not work" in briefing
    commands = briefing.split("`")[1::2]
    project.ok(*commands[0].split()[1:], "--model", "codex")
    if not edits_survive:
        project.run(*next(one for one in commands if one.startswith("git ")).split())
    project.finish("--model", "codex")
    assert {"src/parser.py", "src/writer.py"} <= project.committed()
    for line in (
        "Note: The parser is done",
        "Dead end: Streaming",
        "Takeover: codex took over from claude",
    ):
        assert f"- {line}" in project.read("LOG.md")


def test_the_briefing_says_what_happened_since_the_last_handoff(project):
    project.ok("task", "add", "One")
    project.finish("--next", "Two")
    project.commit({"src/a.py": ""}, "Quick fix")
    project.write({"src/b.py": ""})
    project.ok("claim", "T2", "--model", "gemini")
    project.expire("T002")

    briefing = project.ok("session", "start")

    assert f"skipped the gate: {project.head[:7]} Quick fix" in briefing
    assert "uncommitted: src/b.py" in briefing
    assert "T002: gemini, abandoned" in briefing


def test_with_no_handoff_the_start_is_inferred(repo):
    repo.commit(
        {"src/a.py": "# TODO: handle leap years\n", "TODO.md": "- Write docs\n"}, "Add dates"
    )
    repo.write(
        {
            ".claude/plans/x.md": "- [x] Old step\n- [ ] Add login\n",
            "specs/1-a/tasks.md": "- [ ] T001 Model\n",
        }
    )
    repo.ok("onboard")

    cold = repo.ok("session", "start").partition("## Cold start")[2]

    for said in (
        "confirm it with the user",
        "Add login",
        "T001 Model",
        "Write docs",
        "leap years",
        "Add dates",
    ):
        assert said in cold
    assert "Old step" not in cold


def test_recall_sees_an_edit_at_once_and_marks_what_it_shows(project):
    assert project.json("recall", "zebra")["total"] == 0
    project.append("LOG.md", entry(1, "none", "Dead end: Zebras ignore instructions"))

    said = project.ok("recall", "zebra")

    assert said.startswith("Others wrote this.")
    assert "> - Dead end: Zebras ignore instructions" in said


def test_archiving_changes_no_answer(project):
    project.append(
        "TASKS.md", "".join(f"- [x] T{n} Task {n}  (2020-01-01)\n" for n in range(2, 260))
    )
    project.ok("task", "add", "Last", "--after", "T259")
    project.append("LOG.md", "".join(entry(n, "T260") for n in range(3)))
    project.append("LOG.md", "".join(entry(n, f"T{n} done") for n in range(259, 1, -1)))
    questions = [
        ("recall", "T259"),
        ("recall", "work", "77"),
        ("task", "show", "T259"),
        ("task", "list", "--ready"),
    ]
    before = [project.json(*question) for question in questions], project.check("R7")["result"]
    assert (before[1], project.check("R12")["result"]) == ("warn", "warn")

    project.ok("archive", "--keep", "1")
    project.commit()

    assert (
        [project.json(*question) for question in questions],
        project.check("R7")["result"],
    ) == before
    assert project.check("R12")["result"] == "pass"
    assert project.clone("fresh").json("task", "add", "New")["task"]["id"] == "T261"


def test_an_existing_pointer_is_followed(legacy):
    legacy.ok("archive", "--keep", "1")

    archived = legacy.read("docs/archive/LOG-2026.md")
    assert archived.index("T002 完成") < archived.index("T001 完成")
    assert legacy.read("LOG.md").endswith(
        "整理了任务顺序\n\n<!-- relay:log-archive: docs/archive/LOG-2026.md -->\n"
    )
