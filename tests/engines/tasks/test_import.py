import json
import shutil

from support import SAMPLES, TOKEN


def imported(project, path):
    """Import twice, after a dry run, and return the tasks by title."""
    before = project.read("TASKS.md")
    planned = project.json("task", "import", path, "--dry-run")["tasks"]
    assert project.read("TASKS.md") == before
    assert len(project.json("task", "import", path)["tasks"]) == len(planned)
    assert project.json("task", "import", path)["tasks"] == []
    assert [project.check(rule)["result"] for rule in ("R10", "R13")] == ["pass", "pass"]
    return {task["title"]: task for task in project.json("task", "list")["tasks"]}


def sample(name):
    return (SAMPLES / "handwritten" / name).read_text("utf-8")


def test_a_checklist_in_tasks_md_gets_ids_in_place(project):
    project.write({"TASKS.md": sample("nested-tasks.md")})

    tasks = imported(project, "TASKS.md")

    assert len(tasks) == 6
    assert tasks["Humidity"]["status"] == "done"
    assert "    * [ ] T003 Soil moisture (waiting for parts)\n" in project.read("TASKS.md")
    assert project.read("TASKS.md").count("\n") == sample("nested-tasks.md").count("\n")


def test_a_checklist_elsewhere_is_copied(project):
    assert len(imported(project, SAMPLES / "handwritten/nested-tasks.md")) == 6


def test_spec_kit_features_keep_their_own_dependencies(project):
    project.ok("task", "add", "Already here")
    project.write(
        {
            "specs/001-a/tasks.md": "- [ ] T001 Other\n",
            "specs/002-b/tasks.md": sample("spec-kit-tasks.md"),
        }
    )

    tasks = imported(project, "specs")

    assert tasks["[US1] Booking service in src/services/booking.py"]["after"] == ["T004", "T005"]
    assert "Was: specs/002-b/tasks.md#T004" in project.read("TASKS.md")


def test_files_that_backlog_md_wrote(project):
    shutil.copytree(SAMPLES / "backlog", project / "backlog")

    tasks = imported(project, "backlog")

    first = tasks['Set up: the "db"']
    assert (first["priority"], first["acceptance"], first["notes"]) == (
        "high",
        "Migrations run; Seeded",
        "Use Postgres",
    )
    assert (tasks["Add login"]["after"], tasks["Old"]["status"]) == ([first["id"]], "done")


def test_task_master_with_subtasks(project):
    parts = [
        {"id": 1, "title": "Part A", "status": "done"},
        {"id": 2, "title": "Part B", "dependencies": [1]},
    ]
    listed = [
        {"id": 1, "title": "Gone", "status": "cancelled"},
        {"id": "2", "title": "Whole", "dependencies": [1], "priority": "high", "subtasks": parts},
        {"id": 3, "title": "Later", "status": "deferred"},
    ]
    project.write({".taskmaster/tasks/tasks.json": json.dumps({"master": {"tasks": listed}})})

    tasks = imported(project, ".")

    assert [tasks[title]["status"] for title in ("Gone", "Part A", "Later")] == [
        "dropped",
        "done",
        "blocked",
    ]
    assert (tasks["Whole"]["after"], tasks["Part B"]["after"]) == (
        ["T001", "T003", "T004"],
        ["T003", "T001"],
    )


def test_beads_orders_only_by_blocking_links(project):
    links = [
        {"depends_on_id": "bd-1", "type": "blocks"},
        {"depends_on_id": "bd-9", "type": "related"},
    ]
    rows = [
        {"id": "bd-1", "title": "First", "status": "closed"},
        {"_type": "issue", "id": "bd-2", "title": "Second", "priority": 0, "dependencies": links},
        {"_type": "memory", "key": "k"},
        {"id": "bd-3", "title": "Leak", "notes": TOKEN},
    ]
    project.write({"../export.jsonl": "\n".join(map(json.dumps, rows))})

    tasks = imported(project, "../export.jsonl")

    assert list(tasks) == ["Second", "First"]
    assert (tasks["Second"]["after"], tasks["Second"]["priority"]) == (["T001"], "high")
    assert len(project.json("task", "import", "../export.jsonl")["unread"]) == 2


def test_a_table_is_named_and_left_alone(project):
    project.write({"TASKS.md": sample("table-tasks.md")})

    assert "TASKS.md:3 is a table" in project.ok("task", "import", "TASKS.md")
    assert project.read("TASKS.md") == sample("table-tasks.md")


COORDINATION = """coordination:
  task: Ship login
  agents:
    - {id: api, scope: Build the API, owns: ["src/api/**"], status: in_progress}
  conflict_zones:
    - {path: CHANGELOG.md, rule: append-only}
    - {path: package.json, rule: ask first}
"""


def test_a_coordination_file_gives_tasks_and_ownership(project):
    project.write({"../plan.yaml": COORDINATION})

    assert list(imported(project, "../plan.yaml")) == ["Build the API"]

    manifest = json.loads(project.read(".relay/manifest.json"))
    assert manifest["ownership"] == [{"path": "CHANGELOG.md", "rule": "append_only"}]
    assert "package.json is free text" in project.ok("task", "import", "../plan.yaml")
    assert project.json("claim")["owns"] == ["src/api/**"]
