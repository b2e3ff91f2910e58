"""Whatever an import finds, it imports or names, and what it imports keeps its meaning."""

import json

import pytest
from importing import read_checklist, ready, run_import
from support import TOKEN

import relay
from relay.documents.tasks import TaskList


def card(task_id, title, more="status: To Do", body=""):
    return f"---\nid: {task_id}\ntitle: {title}\n{more}\n---\n{body}"


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def task_master(*tasks):
    return json.dumps({"master": {"tasks": tasks}})


@pytest.mark.parametrize(
    ("line", "mark"),
    [
        ("- [] Oil", " "),
        ("-[ ]Oil", " "),
        ("-\u00a0[\u00a0]\u00a0Oil", " "),
        ("- [ X ] Oil", "x"),
        ("- [ ]* Oil", " "),
        ("- \\[x\\] Oil", "x"),
        ("- [✔️] Oil", "x"),
        ("- [/] Oil", " "),
        ("- [DONE] Oil", "x"),
        ("• ☐ Oil", " "),
        ("[x] Oil", "x"),
        ("1.2 [ ] Oil", " "),
        ("> - [ ] Oil", " "),
        ("### [x] Oil", "x"),
        ("- 【x】Oil", "x"),
    ],
)
def test_a_box_is_read_however_it_is_typed(line, mark):
    assert [(item.title, item.mark) for item in read_checklist(f"{line}\r\n").items] == [
        ("Oil", mark)
    ]


def test_what_looks_like_a_task_and_is_not_imported_is_named():
    found = read_checklist(
        "- [ ] Oil\n- Grease\n- [ ]\n\n**[ ] Wipe**\n\n```\n- [ ] Sample\n```\n\n"
        "## T007 Polish\n\n- [x](https://example.com)\n"
    )

    assert [item.title for item in found.items] == ["Oil"]
    assert {skipped.place: skipped.reason.partition(";")[0] for skipped in found.skipped} == {
        "plan.md:2": "has no checkbox",
        "plan.md:3": "has no title",
        "plan.md:5": "does not begin with its box",
        "plan.md:8": "is inside a code block or a comment",
        "plan.md:11": "has no checkbox",
    }
    assert found.unread == ["plan.md has lists with no checkboxes, taken for prose, on lines 13"]


@pytest.mark.parametrize(
    "legend",
    [
        "Status: `[x]` done, `[-]` in progress",
        "[ ] todo, [-] doing, [x] done",
        "Done: [x], In progress: [-], Dropped: [~]",
        "<!-- [-] means under way -->",
        "| `[-]` | WIP |",
        "## Legend\n- [ ] Not started\n- [-] In progress",
    ],
)
def test_a_legend_is_honoured(legend):
    found = read_checklist(f"{legend}\n\n## Work\n- [-] Oil\n")

    assert ([(item.title, item.mark) for item in found.items], found.notices) == (
        [("Oil", " ")],
        [],
    )


@pytest.mark.parametrize(
    ("line", "folders", "mark", "notice"),
    [
        ("- [-] Review", (), "-", "`[-]` was read as dropped"),
        ("- [-] Oil", (".kiro", "specs"), " ", "`[-]` was read as under way"),
        ("- [?] Oil", (), " ", "no legend explains `[?]`"),
        ("- [ ] Oil", ("changes", "archive", "2026-01-02-bike"), "-", "archived OpenSpec"),
    ],
)
def test_a_box_that_could_mean_two_things_is_explained(line, folders, mark, notice):
    found = read_checklist(line, folders)

    assert found.items[0].mark == mark
    assert notice in found.notices[0]


def test_spec_kit_tasks_keep_their_detail_and_their_order():
    first, between, last, step = read_checklist(
        "## Setup\n- [ ] **T001 Oil**\n  Acceptance: test:tests/oil.py\n  - Use light oil\n"
        "- [ ] T001a Wipe\n- [ ] T003 Ride (depends on T001, T001a)\n  - [ ] Brake\n"
    ).items

    assert (first.title, first.acceptance) == ("Oil", "test:tests/oil.py")
    assert first.notes == "- Use light oil\nSection: Setup"
    assert (last.after, step.parent) == ((first.key, between.key), last.key)


def test_kiro_tasks_wait_for_their_parts_unless_these_are_optional(project):
    text = (
        "- [ ] 1. Wheel\n- [ ] 1.1 Lace\n  - Cross three\n    - Start at the valve\n"
        "- [ ]* 1.2 True\n- [ ] ~~2. Bell~~\n  - [ ] 2.1 Mount\n"
    )

    _, tasks = run_import(project, {".kiro/specs/bike/v2/Tasks.MD": text})

    assert tasks["1. Wheel"].after == (tasks["1.1 Lace"].id,)
    notes = tasks["1.1 Lace"].field("notes")
    assert notes == "- Cross three\n  - Start at the valve\nPart of: 1. Wheel"
    assert ready(project) == ["1.1 Lace", "1.2 True"]


def test_an_openspec_change_that_is_archived_later_is_not_imported_again(project):
    run_import(project, {"openspec/changes/bell/tasks.md": "- [ ] 1.1 Mount\n"})

    result, _ = run_import(
        project,
        {
            "openspec/changes/bell/tasks.md": None,
            "openspec/changes/archive/2026-01-02-bell/tasks.md": "- [x] 1.1 Mount\n",
        },
    )

    assert (result.tasks, result.already_there) == ((), 1)


def test_a_search_names_the_files_that_it_passes_over(project):
    files = {
        "specs/a/tasks.md": "- [ ] T001 Oil\n",
        "specs/a/review.md": "- [ ] Is it clear?\n",
        ".claude/commands/tasks.md": "- [ ] T001 Example\n",
        "node_modules/x/tasks.md": "- [ ] Theirs\n",
        "prd.json": "{",
    }

    result, tasks = run_import(project, files)

    assert list(tasks) == ["Oil"]
    for name in ("specs/a/review.md", ".claude/commands/tasks.md", "prd.json:1 is not valid"):
        assert name in "\n".join(result.unread)


def test_backlog_md_with_shared_ids_drafts_and_broken_files(project):
    body = "## Acceptance Criteria\n- [ ] #1 Spins\n\n## Implementation Plan\nLace it\n"
    files = {
        "backlog/config.yml": "statuses: [To Do, Shipped, Won't Do]\n",
        "backlog/archive/tasks/a.md": card("BK-1", "Bell"),
        "backlog/tasks/epic/b.MD": card("BK-1", "Wheel", "assignee: [@ann, @bo]", body),
        "backlog/tasks/c.md": card("BK-2", "Ride", "dependencies: [task-001]\nreporter: @ann"),
        "backlog/tasks/d.md": card("BK-3", "Frame", "status:\u00a0Shipped"),
        "backlog/completed/e.md": card("BK-4", "Horn", "status: Won't Do"),
        "backlog/tasks/f.md": card("BK-4.1", "Honk", "parent_task_id: BK-4"),
        "backlog/drafts/g.md": card("DRAFT-1", "Basket"),
        "backlog/tasks/h.md": card("BK-5", "Chain", "labels: [broken"),
        "backlog/tasks/readme.md": "Our tasks\n",
    }

    result, tasks = run_import(project, files, "backlog")

    assert (result.found, ready(project)) == (9, ["Wheel"])
    assert [tasks[title].mark for title in ("Bell", "Frame", "Horn")] == ["-", "x", "-"]
    wheel = tasks["Wheel"]
    assert (wheel.acceptance, wheel.field("notes")) == ("Spins", "## Implementation Plan\nLace it")
    assert tasks["Ride"].after == (wheel.id,)
    assert "h.md cannot be read: it is not valid YAML" in result.unread[0]
    assert "readme.md has no `id`" in result.unread[1]


def test_task_master_parts_follow_their_whole(project):
    twins = [{"id": 1, "title": "Left"}, {"id": 1, "title": "Right"}, {"title": "Spare"}]
    listed = task_master(
        {"id": 1.0, "title": "Pedals", "priority": "High.", "subtasks": twins},
        {"id": 2, "title": "Bell", "status": "Deferred", "subtasks": [{"id": 1, "title": "Buy"}]},
        {"id": 3, "title": "Horn", "status": "cancelled", "subtasks": [{"id": 1, "title": "Fit"}]},
        {"id": 4, "title": "Ride", "status": "pondering", "dependencies": [1]},
    )

    result, tasks = run_import(project, {"tasks.JSON": listed}, "tasks.JSON")

    assert ready(project) == ["Left", "Right", "Spare"]
    assert (len(tasks["Pedals"].after), tasks["Pedals"].priority) == (3, "high")
    assert "'pondering' in Task Master was read as open" in result.notices[0]


def test_two_stores_with_the_same_ids_are_told_apart(project):
    run_import(project, {"web/tasks.json": task_master({"id": 1, "title": "Page"})}, "web")
    project.ok("task", "edit", "T1", "--title", "Home")

    run_import(project, {"api/tasks.json": task_master({"id": 1, "title": "Route"})}, "api")
    result, tasks = run_import(project, {})

    assert (list(tasks), result.already_there) == (["Home", "Route"], 2)
    assert "another title: T001" in result.notices[0]


def test_beads_keeps_states_and_detail(project):
    part_of = [{"depends_on_id": "b-2", "type": "parent-child"}]
    lines = json_lines(
        {"id": "b-1", "title": "Bell", "status": "tombstone"},
        {"id": "b-2", "title": "Lights", "status": "open", "defer_until": "2999-01-01T00:00:00Z"},
        {"id": "b-3", "title": "Lamp", "dependencies": part_of},
        {"id": "b-4", "title": "Oil", "updated_at": "2", "design": "Thin", "comments": ["Soon"]},
        {"id": "b-4", "title": "Oil", "updated_at": "1", "status": "closed"},
    )

    result, tasks = run_import(project, {".beads/issues.jsonl": f"{lines}<<<<<<< ours\n"})

    assert (ready(project), tasks["Bell"].mark) == (["Oil"], "-")
    assert tasks["Oil"].field("notes") == "Design: Thin\nComment: Soon"
    assert [skipped.place[-1] for skipped in result.skipped] == ["6", "5"]


STORIES = [
    {"id": "S-2", "title": "Ride", "priority": 2, "passes": False, "dependsOn": ["S-1"]},
    {"id": "S-1", "description": "Oil", "priority": 1, "passes": True, "steps": ["Drip", "Wipe"]},
]


@pytest.mark.parametrize(
    "content",
    [
        {"userStories": STORIES},
        STORIES,
        {"phases": [{"name": "First", "features": STORIES}]},
        {"features": {story["id"]: story for story in STORIES}},
    ],
)
def test_a_ralph_list_in_each_of_its_shapes(project, content):
    _, tasks = run_import(project, {"feature_list.json": json.dumps(content)})

    assert (tasks["Oil"].mark, tasks["Oil"].field("notes")) == ("x", "Steps:\n- Drip\n- Wipe")
    assert (tasks["Ride"].mark, tasks["Ride"].after) == (" ", ("T001",))


def test_the_next_ralph_list_may_use_the_same_ids(project):
    for branch in ("Bell", "Horn"):
        story = {"id": "US-001", "title": branch, "acceptanceCriteria": ["Loud", "Small"]}
        content = json.dumps({"branchName": branch, "userStories": [story]})
        _, tasks = run_import(project, {"prd.json": content}, "prd.json")

    assert (list(tasks), tasks["Horn"].acceptance) == (["Bell", "Horn"], "Loud; Small")


def test_awkward_text_and_circles_leave_verify_green(project):
    listed = task_master(
        {"id": 1, "title": "Long", "details": "é " * 40_000, "dependencies": [2]},
        {"id": 2, "title": "Prose", "testStrategy": "Test: ride it", "dependencies": [1]},
        {"id": 3, "title": f"Leak {TOKEN}"},
        {"id": 4, "title": "Next", "testStrategy": "test:tests/oil.py", "dependencies": [3, 4]},
    )

    result, tasks = run_import(project, {"../tasks.json": listed}, "../tasks.json")

    assert project.json("verify")["ok"]
    assert tasks["Long"].field("notes").endswith("The rest is in ../tasks.json#master/1]")
    assert tasks["Prose"].acceptance == "Criteria: Test: ride it"
    assert tasks["Next"].acceptance == "test:tests/oil.py"
    assert "could not be imported" in tasks["Next"].field("blocked")
    assert len(result.adjusted) == 4
    assert "holds a GitHub token" in result.skipped[0].reason
    assert TOKEN not in repr(result)


# What release 0.1 wrote for the store below. Of each pair that shared an id, it kept the last.
IMPORTED_BY_THE_RELEASE = """# Tasks

- [-] T001 Bell  (imported, 2026-01-02)
  Was: backlog:TASK-1
- [ ] T002 Right
  Was: taskmaster:master/1
- [ ] T003 Retitled since
  Was: beads:b-1
- [ ] T004 Lace
  Was: specs/a/tasks.md#T001
- [x] T005 Wipe  (imported, 2026-01-02)
  Was: specs/a/tasks.md#f580ada8
"""


def test_a_store_that_the_release_imported_adds_only_what_was_lost(project):
    files = {
        "TASKS.md": IMPORTED_BY_THE_RELEASE,
        "backlog/tasks/a.md": card("task-1", "Wheel"),
        "backlog/archive/tasks/a.md": card("task-1", "Bell"),
        "backlog/archive/tasks/copy.md": card("task-1", "Bell"),
        "tasks.json": task_master({"id": 1, "title": "Left"}, {"id": 1, "title": "Right"}),
        "issues.jsonl": json_lines({"id": "b-1", "title": "Oil"}),
        "specs/a/tasks.md": "- [ ] T001 [P] Lace\n  - [ ] Wipe\n- [x] Wipe\n",
    }

    result, tasks = run_import(project, files)

    assert sorted(task.title for task in result.tasks) == ["Left", "Wheel", "Wipe"]
    assert result.already_there == 5
    assert [skipped.place for skipped in result.skipped] == ["backlog/archive/tasks/copy.md"]
    assert tasks["Wheel"].field("was") == "backlog:TASK-1~2"


def test_tasks_md_accounts_for_every_box(project):
    text = (
        "Key: [-] doing, [!] blocked\n\n- [ ] T001 Oil\n  - [ ] Drip\n"
        "1. [-] Lace\n- [!] Bell\n  * [] Mount\n- [ ]* True\n- Grease\n"
    )

    result, _ = run_import(project, {"TASKS.md": text}, "TASKS.md")

    assert (result.found, result.already_there) == (7, 1)
    assert sorted(skipped.title for skipped in result.skipped) == ["Drip", "Grease"]
    assert "1. [ ] T002 Lace\n" in project.read("TASKS.md")
    assert ready(project) == ["Oil", "Lace", "True"]


def test_spec_md_accounts_for_every_criterion(project):
    text = (
        "## Acceptance criteria\n\n- It rolls\n- It rolls\n- [-] It flies\n"
        f"- It knows {TOKEN}\n\n## Ideas\n\n- [ ] A basket\n"
    )

    result, tasks = run_import(project, {"SPEC.md": text}, "SPEC.md")

    assert (list(tasks), result.found) == (["It rolls"], 5)
    for reason in ("repeats line 3", "read as dropped", "GitHub token", "is not under"):
        assert reason in "\n".join(result.unread)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("plan.md", "---\nSome: prose: here\n---\n", "has no checkboxes"),
        ("prd.json", '{"userStories": []}', "lists nothing under"),
        ("issues.jsonl", "\n", "lists no tasks"),
        ("TASKS.md", "# Tasks\n", "has no checkboxes"),
    ],
)
def test_an_import_that_finds_nothing_says_why(project, name, content, reason):
    project.write({name: content})

    assert f"{name} {reason}" in project.ok("task", "import", name)


def test_a_list_that_is_cut_says_how_to_see_the_rest(project):
    project.write({"plan.md": "".join(f"- [ ] Task {n}\n- Idea {n}\n" for n in range(25))})

    text = project.ok("task", "import", "plan.md")

    assert "Found 50 items. Imported 25 tasks; 25 not imported." in text
    assert "5 more: `relay task list --limit 0`" in text
    assert "5 more: repeat the command with `--json`" in text
    again = project.json("task", "import", "plan.md")
    assert (again["found"], again["already_there"]) == (50, 25)
    assert again["skipped"][-1]["place"] == "plan.md:50"


@pytest.mark.parametrize("box", ["[ ]", "[x]"])
def test_a_new_box_is_not_taken_for_its_older_namesake(project, box):
    login = f"- [ ] Login\n  - {box} Write tests\n"
    run_import(project, {"plan.md": login}, "plan.md")

    billing = "- [ ] Billing\n  - [ ] Write tests\n"
    result, tasks = run_import(project, {"plan.md": billing + login}, "plan.md")

    (new,) = [task for task in TaskList(project.read("TASKS.md")) if task.id == result.tasks[1].id]
    assert (result.already_there, new.mark, new.field("notes")) == (2, " ", "Part of: Billing")
    assert tasks["Billing"].after == (new.id,)


@pytest.mark.parametrize(
    ("title", "mark"),
    [
        ("~~Oil~~ (no longer needed)", "-"),
        ("T002 [P] ~~Oil~~", "-"),
        ("3.1 ~~Oil~~ - we use wax", "-"),
        ("~~T018 Oil~~ CANCELLED", "-"),
        ("~~Oil~~ Wax the chain", " "),
        ("~~Oil~~ -> wax", " "),
    ],
)
def test_a_struck_title_is_dropped_unless_it_was_reworded(title, mark):
    found = read_checklist(f"- [ ] {title}\n")

    assert found.items[0].mark == mark
    assert bool(found.notices) == (mark == " ")


@pytest.mark.parametrize("first", ["T001 Lace", "[T001] Lace"])
@pytest.mark.parametrize(
    "second",
    [
        "(FR-3; depends on T001)",
        ", depends on T001; unlike T009",
        "- blocked by: **T001**",
        "\n  - Depends on: T001",
        "\n  - **Dependencies**: T001 (the spokes)",
    ],
)
def test_a_dependency_is_read_wherever_it_is_written(first, second):
    lace, true = read_checklist(f"- [ ] {first}\n- [ ] T002 True {second}\n").items

    assert true.after == (lace.key,)


@pytest.mark.parametrize(
    ("written", "waits_for"),
    [
        ("\n  - Depends on: 1.1", ["1.1"]),
        ("\n  - _Depends on: Task 1.10_", ["1.10"]),
        ("\n  - **Dependencies:** tasks 1.1 and 1.10.", ["1.1", "1.10"]),
        ("\n  - Blocked by 1.2 (needs its 32 spokes)", ["1.2"]),
        ("\n  - Depends on: 1.1\u20131.10", ["1.1", "1.2", "1.10"]),
        (" (depends on 1.2)", ["1.2"]),
        ("\n  - Dependencies: Python 1.2", []),
        ("\n  - _Requirements: 1.1, 1.2_", []),
    ],
)
def test_a_numbered_box_waits_for_the_numbers_that_it_names(written, waits_for):
    text = f"- [ ] 1.1 Lace\n- [ ] 1.2 Tension\n- [ ] 1.10 Dish\n- [ ] 2. True{written}\n"

    *earlier, true = read_checklist(text).items

    assert [item.title.split()[0] for item in earlier if item.key in true.after] == waits_for
    assert len(true.after) == len(waits_for)


@pytest.mark.parametrize(
    ("numbers", "line", "waits_for"),
    [
        ("1 3 4 2", "Depends on: 1-3", "1 3 2"),
        ("1 3 4 2", "Depends on: 1-2", "1 2"),
        ("1 1.1 1.2 2 2.1 2.2", "Depends on: 1.1-2.1", "1.1 1.2 2.1"),
        ("1 2 2.1 3", "Depends on: 1 to 3", "1 2 3"),
        ("2.1 2.2 2.3", "Depends on: 2.1..2.3", "2.1 2.2 2.3"),
        ("2.1 2.2 2.3", "Depends on: 2.3-2.1", "2.1 2.2 2.3"),
        ("1.1 1.2", "Depends on: 1.1-1.9", "1.1 1.2"),
        ("1 T001", "~~Depends on: 1~~\n  ~~Depends on: T001~~", ""),
        ("1 T001", "<!-- Depends on: 1 -->\n  <!-- Depends on: T001 -->", ""),
        ("1 T001", "```\n  Depends on: 1\n  Depends on: T001\n  ```", ""),
    ],
)
def test_a_dependency_takes_in_only_the_boxes_that_it_means(numbers, line, waits_for):
    text = "".join(f"- [ ] {number} {number}\n" for number in numbers.split())

    *earlier, true = read_checklist(f"{text}- [ ] 9. True\n  {line}\n").items

    meant = [item.title.split()[0] for item in earlier if item.key in true.after]
    assert meant == waits_for.split()


def test_a_repeated_number_means_the_box_in_the_same_section_or_else_all():
    text = (
        "# Bike\n## Frame\n- [x] 1. Weld\n## Wheel\n- [ ] 1. Lace\n- [ ] 2. True (depends on 1)\n"
    )

    weld, lace, true, ride = read_checklist(f"{text}## Road\n- [ ] 3. Ride (depends on 1)\n").items

    assert (true.after, ride.after) == ((lace.key,), (weld.key, lace.key))


@pytest.mark.parametrize(
    ("clause", "is_named"),
    [
        ("\n    - the rim", True),
        (" 1,\n    and the rim", True),
        (" 1 - the rim must exist", True),
        (" all previous tasks", True),
        (" 1", False),
        (" None", False),
    ],
)
def test_a_dependency_that_is_not_read_in_full_is_named(clause, is_named):
    found = read_checklist(f"- [ ] 1. Lace\n- [ ] 3. True\n  - Depends on:{clause}\n")

    assert ("plan.md:2 has a dependency" in " ".join(found.unread)) == is_named


def test_a_whole_that_cannot_wait_for_its_part_is_named(project):
    text = "- [ ] 1. Wheel\n  - [ ] 1.1 Lace\n    - Depends on: 1\n"

    result, _ = run_import(project, {".kiro/specs/wheel/tasks.md": text})

    assert "would close a circle" in " ".join(result.adjusted)


def test_a_numbered_box_is_not_ready_before_the_one_that_it_names(project):
    text = "- [ ] 1. True\n  - Depends on: 2, 7\n- [ ] 2. Lace\n"

    result, _ = run_import(project, {".kiro/specs/wheel/tasks.md": text})

    assert ready(project) == ["2. Lace"]
    assert "#7" in " ".join(result.unread)


@pytest.mark.parametrize(
    ("row", "notices"),
    [("`[~]` | Done, not verified", 0), ("`[-]` | Not cancelled, only paused", 1)],
)
def test_a_legend_with_reservations_finishes_nothing(row, notices):
    table = f"| Box | Meaning |\n|---|---|\n| {row} |\n"

    found = read_checklist(f"{table}\n- [{row[2]}] Oil\n")

    assert (found.items[0].mark, found.unread, len(found.notices)) == (" ", [], notices)


@pytest.mark.parametrize("title", ["Fix bug #12 in login", "No", "1.10", "Fix: it", '[WIP] "a\\b"'])
def test_an_unquoted_backlog_title_stays_as_it_was_typed(project, title):
    _, tasks = run_import(project, {"backlog/tasks/a.md": card("task-1", title)})

    assert list(tasks) == [title]


def test_an_issue_in_the_deletions_of_older_beads_is_dropped(project):
    files = {
        ".beads/issues.jsonl": json_lines({"id": "b-1", "title": "A"}, {"id": "b-2", "title": "B"}),
        ".beads/deletions.jsonl": json_lines({"id": "b-1", "reason": "manual delete"}),
    }

    run_import(project, files)

    assert ready(project) == ["B"]


def test_a_coordination_file_keeps_or_names_each_agents_detail(project):
    plan = "coordination:\n  agents:\n    api: {role: REST, steps: [a, b], limits: {cpu: 1}}\n"

    result, tasks = run_import(project, {"plan.yaml": plan}, "plan.yaml")

    assert tasks["api"].field("notes") == "Role: REST\nSteps: a; b"
    assert result.unread == ("plan.yaml#api: what is nested in `limits` was not read",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{\u201ctasks\u201d: []}", "left double quotation mark"), ("{\u00a0}", "no-break space")],
)
def test_json_from_a_word_processor_names_the_character(project, text, cause):
    project.write({"prd.json": text})

    with pytest.raises(relay.RelayError) as caught:
        relay.import_tasks(project.path, str(project / "prd.json"))

    assert cause in caught.value.fix


def test_yaml_of_another_tool_is_named_as_a_format_that_is_not_read(project):
    files = {"sprint-status.yaml": "development_status:\n  1-2-lend-a-book: ready-for-dev\n"}
    result, tasks = run_import(project, files, "sprint-status.yaml")

    assert not tasks and len(result.unread) == 1
    assert "kind of YAML file that relay does not read" in result.unread[0]
    assert "coordination" not in result.unread[0]


@pytest.mark.parametrize(
    ("plan", "is_said"),
    [
        (
            "### Task 1: Fee\n- [ ] add it\n- [ ] test it\n### Task 2: Tidy\n- [ ] describe it\n",
            True,
        ),
        ("1. [ ] add it\n2. [ ] test it\n3. [ ] describe it\n", True),
        ("- [ ] 1.1 add it\n- [ ] 1.2 test it\n- [ ] 1.3 describe it\n", True),
        ("- [ ] add it\n- [ ] test it\n- [ ] describe it\n", False),
        ("## 1. Fee\n- [ ] add it\n## 2. Tidy\nDepends on: 1\n- [ ] describe it\n", False),
        ("## Fee\n- [x] add it\n## Tidy\n- [ ] describe it\n", False),
    ],
)
def test_steps_that_become_ready_at_once_are_said_to_have_no_order(plan, is_said):
    said = [text for text in read_checklist(plan).notices if "reads no order" in text]
    assert ["3 are ready at once" in text for text in said] == [True] * is_said
