"""What keeps commands quick, checked without a clock: by counting calls, and by what is imported."""

import sys

import pytest
from costs import calls_made_by, handoff, log, task_list


@pytest.mark.parametrize(
    "command",
    [("task", "list", "--ready"), ("session", "start"), ("task", "add", "A"), ("sync", "--fold")],
    ids=" ".join,
)
def test_a_pending_handoff_costs_no_pass_over_the_tasks_or_the_log(project, command):
    project.configure(pullRequests=True)

    def calls_with(size, handoffs):
        for path in (project / ".relay/pending").glob("*.md"):
            path.unlink()
        project.write({"TASKS.md": task_list(size), "LOG.md": log(size)})
        for number in range(1, handoffs + 1):
            project.write({f".relay/pending/{number:03}.md": handoff(number).text()})
        return calls_made_by(project.ok, *command)

    calls_with(10, 1)  # The first run also imports.
    extra_on_a_short_list = calls_with(100, 20) - calls_with(101, 1)
    extra_on_a_long_list = calls_with(1000, 20) - calls_with(1001, 1)

    assert extra_on_a_long_list < 1.5 * extra_on_a_short_list


@pytest.mark.skipif(sys.platform == "win32", reason="there, GitPython starts every git")
def test_a_claim_imports_neither_gitpython_nor_the_secret_scan(project):
    project.ok("task", "add", "One")
    script = "import relay, sys; relay.claim_task('.', model='a'); print(*sys.modules)"

    loaded = project.run(sys.executable, "-c", script).out.split()

    assert "relay.workspace.git" in loaded
    assert "git" not in loaded
    assert "relay.secrets" not in loaded


def test_a_listing_imports_nothing_that_starts_a_process_or_takes_a_digest(project):
    project.ok("task", "add", "One")
    script = "import relay, sys; relay.list_tasks('.'); print(*sys.modules)"

    loaded = project.run(sys.executable, "-c", script).out.split()

    assert not {"subprocess", "hashlib", "filelock"} & set(loaded)


def test_a_finish_does_not_classify_the_files_that_it_left_alone(project):
    project.configure(gate={"suites": [{"command": ["true"]}]})

    def calls_to_finish(task):
        project.ok("task", "add", task)
        project.ok("claim", task)
        project.write({"src/work.py": f"TASK = {task!r}\n"})
        return calls_made_by(project.ok, "session", "end", "--done", task, "--summary", "Work")

    calls_to_finish("T001")  # The first run also imports.
    with_few_files = calls_to_finish("T002")
    project.commit({f"src/{number}.py": "" for number in range(5000)})

    assert calls_to_finish("T003") - with_few_files < 20 * 5000
