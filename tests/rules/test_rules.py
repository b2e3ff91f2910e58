import pytest
from support import TOKEN

ENTRY = "\n## 2026-01-0{} 10:00 | model=a | task={}\n- Summary: Work\n"
THREE_UNFINISHED = "".join(ENTRY.format(day, "T001") for day in (3, 2, 1))

# The rule, its level, the file to append to, the text, and where the finding points.
BREACHES = [
    ("R1", "error", "CLAUDE.md", None, "CLAUDE.md:1"),
    ("R1", "error", ".relay/templates/CLAUDE.md.j2", "@AGENTS.md\nMore\n", "CLAUDE.md:1"),
    ("R2", "error", "stray.txt", "x", "stray.txt:1"),
    ("R3", "error", "docs/plan.md", "---\ntitle: Plan\n---\n", "docs/plan.md:1"),
    ("R3", "error", "docs/plan.md", "---\ntitle: [\n---\n", "docs/plan.md:1"),
    ("R4", "error", "START.md", "Login is in progress\n", "START.md:25"),
    ("R7", "warn", "LOG.md", THREE_UNFINISHED, "LOG.md:8"),
    ("R9", "error", "LOG.md", ENTRY.format(1, "T001 done"), "TASKS.md:9"),
    ("R10", "warn", "TASKS.md", "- [x] T002 By hand\n", "TASKS.md:14"),
    ("R11", "error", "SPEC.md", f"{TOKEN}\n", "SPEC.md:6"),
    ("R12", "warn", "LOG.md", ENTRY.format(1, "none") * 201, "LOG.md:1"),
    ("R12", "warn", "LOG.md", "<!-- relay:log-archive: ../gone.md -->\n", "LOG.md:7"),
    ("R13", "error", "TASKS.md", "- [ ] T1 Twin\n", "TASKS.md:14"),
    ("R13", "error", "TASKS.md", "- [ ] T002 Two\n  After: T009\n", "TASKS.md:14"),
    ("R13", "error", "TASKS.md", "- [ ] T002 Two\n  After: T002\n", "TASKS.md:14"),
    ("R13", "error", "LOG.md", "<<<<<<< HEAD\n", "LOG.md:7"),
    ("R13", "warn", "TASKS.md", "- [] T002 Nearly\n", "TASKS.md:14"),
    ("R13", "warn", "LOG.md", "## today model=a task=T001\n", "LOG.md:7"),
]


@pytest.mark.parametrize(
    ("rule", "level", "file", "text", "place"), BREACHES, ids=lambda v: str(v)[:12]
)
def test_a_breach_is_found_with_its_place_and_a_fix(project, rule, level, file, text, place):
    project.ok("task", "add", "One")
    assert project.check(rule)["result"] == "pass"
    old = project.read(file) if (project / file).exists() else ""
    project.write({file: text and old + text})

    ran = project.relay("verify", "--json")

    check = next(one for one in ran.json["checks"] if one["id"] == rule)
    assert (check["result"], ran.code) == (level, int(level == "error"))
    assert check["detail"].startswith(f"{place}: ")
    assert check["fix"]
    assert TOKEN not in ran.text


def test_the_manifest_sets_levels(project):
    project.write({"stray.txt": "x", "docs/plan.md": "x"})
    project.configure(rules={"R2": "warn", "R3": "off"})

    assert [project.check(rule)["result"] for rule in ("R2", "R3")] == ["warn", "skip"]
    assert "R3 (off)" in project.ok("rules")


def test_strict_docs_checks_names(project):
    page = "---\ntitle: A\nstatus: draft\n---\n"
    project.write({"docs/02-prd-login-v1.0.md": page, "docs/README.md": "", "docs/notes/x.md": ""})
    project.configure(strictDocs=True, docsIgnore=["notes/"])
    assert project.check("R3")["result"] == "pass"
    project.write({"docs/login.md": page})
    assert project.check("R3")["result"] == "error"


def test_code_committed_without_a_task_or_docs_warns(project):
    project.configure(onboardedAt="2020-01-01T00:00:00Z")
    for number in range(20):
        project.commit({"src/a.py": str(number)})

    assert [project.check(rule)["result"] for rule in ("R5", "R6")] == ["warn", "warn"]
    assert project.check("R5", "--fast")["result"] == "skip"
    shallow = project.clone("shallow", "--depth", "1")
    assert all("shallow" in shallow.check(rule)["detail"] for rule in ("R5", "R6"))
    project.commit({"src/a.py": "", "docs/README.md": "New"}, "Add a thing (#12)")
    assert project.check("R6")["result"] == "pass"
    assert project.check("R5")["result"] == "skip"


def test_a_commit_on_the_way_to_a_handoff_belongs_to_its_task(project):
    project.configure(onboardedAt="2020-01-01T00:00:00Z")
    project.ok("task", "add", "One")
    project.commit()
    project.ok("claim")
    project.write({"src/a.py": ""})
    project.git("add", "src")
    project.git("commit", "-qm", "On the way")
    project.finish()

    assert project.check("R5")["result"] == "pass"


def test_the_projects_formatter_checks_changed_files(project):
    project.commit({"pyproject.toml": "[tool.ruff]\n", "src/old.py": "x=1\n"})
    assert project.check("R8")["result"] == "skip"
    project.write({"src/new.py": "y = 1\n"})
    assert project.check("R8")["result"] == "pass"
    project.write({"src/new.py": "y=1\n"})
    assert project.check("R8")["detail"] == "src/new.py:1: is not formatted"


def test_annotations_escape_what_github_would_read(project, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    project.write({"a,b%.txt": "x"})

    said = project.fails("verify", "--format", "github")

    assert said.startswith("::error file=a%2Cb%25.txt,line=1,title=relay R2::")
    assert "R2 error" in (tmp_path / "summary").read_text()


def test_sync_keeps_the_users_text_and_backs_up_what_it_replaces(project):
    project.edit(
        "AGENTS.md", "<!-- relay:user-rules-end", "TODO {{ mine }}  \n<!-- relay:user-rules-end"
    )
    project.append("AGENTS.md", "Appended by another tool")
    good = project.read("AGENTS.md")
    project.ok("verify")
    project.edit("AGENTS.md", "## Start", "## Begin")

    assert "AGENTS.md" in project.fails("sync", "--check")
    assert "relay-bak" in project.ok("sync")

    assert project.read("AGENTS.md") == good
    assert "## Begin" in next(project.path.glob("AGENTS.md.relay-bak-*")).read_text()


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
@pytest.mark.parametrize(
    "above",
    [
        "<!-- OTHER:BEGIN -->\nKeep a TODO list.\n<!-- OTHER:END -->\n\n",
        "---\nalwaysApply: true\n---\n",
        "```\n<!-- relay:generated is how its part begins -->\n```\n",
        "\n",
    ],
)
def test_text_above_relays_part_stays_there(project, name, above):
    project.write({name: above + project.read(name)})
    assert [project.check(rule)["result"] for rule in ("R1", "R4")] == ["pass", "pass"]

    project.configure(projectName="renamed")
    project.ok("sync")

    assert project.read(name).startswith(f"{above}<!-- relay:generated text=")
    assert project.read(name).count("relay:generated text=") == 1
    assert project.check("R1")["result"] == "pass"
    project.ok("eject")
    assert project.read(name) == above


def test_an_edit_below_another_tools_block_is_found_on_its_line(project):
    text = "Ask the other tool.\n\n" + project.read("AGENTS.md").replace("## Start", "## Begin")
    project.write({"AGENTS.md": text})

    line = text.split("\n").index("## Begin") + 1
    assert f"AGENTS.md:{line}" in project.check("R1")["detail"]


def test_a_users_file_that_only_quotes_the_marker_is_kept_whole(repo):
    mine = "Never write\n<!-- relay:generated v1 -->\nby hand.\n"
    repo.commit({"AGENTS.md": mine})

    repo.ok("onboard")

    assert mine in repo.read("AGENTS.md")


def test_text_from_another_version_only_warns(legacy):
    assert legacy.check("R1")["result"] == "warn"


def test_a_template_cannot_reach_outside_its_sandbox(project):
    project.write({".relay/templates/AGENTS.md.j2": "{{ name.__class__.__mro__ }}"})

    assert "cannot be rendered" in project.fails("sync")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"version": 1,}', "manifest.json:1 is not valid JSON"),
        ("", "manifest.json is empty"),
        ("[]", "must be an object"),
        ('{"version": 2}', "Upgrade relay"),
        ('{"gate": {"guard": "off"}}', "gate.guard must be one of hold, report"),
        ('{"gate": {"suites": [{"command": "pytest"}]}}', "gate.suites[0].command must be a list"),
        ('{"entryFiles": ["../x.md"]}', "inside the project"),
        ("[" * 5000 + "]" * 5000, "100 levels"),
        (" " * 2_000_000, "the limit is 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_names_the_cause_and_stops_all_writing(project, text, said):
    project.write({".relay/manifest.json": text})
    before = project.contents()

    result = project.json("task", "add", "One")

    assert result["status"] == "error"
    assert said in f"{result['message']} {result['fix']}"
    assert project.contents() == before


def test_an_unknown_key_suggests_the_nearest(project):
    project.configure(gate={"knownFailure": []})

    assert project.check("R13")["fix"] == "Remove it, or did you mean gate.knownFailures?"


def test_reopening_tasks_is_not_three_unfinished_sessions(project):
    for number in "123":
        project.ok("task", "add", f"Task {number}")
        project.finish(task=f"T{number}")
    for number in "123":
        project.ok("task", "edit", f"T{number}", "--reopen")

    assert project.check("R7")["result"] == "pass"
    project.ok("claim")
