"""What keeps relay quick, checked without a clock: by counting calls, and by what is imported."""

import cProfile
import random
import sys

import pytest

from relay.documents import excerpt
from relay.documents.decisions import Decisions
from relay.documents.log import Log
from relay.documents.merge import merge
from relay.documents.pending import Ledger, Pending, ledger_after
from relay.documents.tasks import TaskList
from relay.state.tree import GitTree
from relay.workspace.repo import open_repo
from relay.workspace.stage import staging, tree_without_paths


def calls_made_by(function, *args):
    profile = cProfile.Profile()
    profile.runcall(function, *args)
    return sum(entry.callcount for entry in profile.getstats())


def task(number, mark=" "):
    return f"- [{mark}] T{number:03} Task {number}\n  Acceptance: It works\n"


def entry(number, year=2025):
    when = f"{year}-01-01 {number // 60:02}:{number % 60:02}"
    return f"## {when} | model=a | task=T{number:03} done\n- Summary: Did {number}\n\n"


def task_list(size, done=0):
    to_do = "".join(task(number) for number in range(done + 1, size + 1))
    finished = "".join(task(number, "x") for number in range(1, done + 1))
    return f"# Tasks\n\n## To do\n{to_do}\n## Done\n{finished}"


def log(size):
    return "# Log\n\n" + "".join(entry(number) for number in range(size, 0, -1))


def handoff(number):
    return Pending(
        tasks_before=task(number),
        tasks=task(number, "x"),
        log=entry(number, year=2026),
        decisions=f"## 2026-01-01 — Decision {number}\n- Why: Because\n",
    )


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


def test_pending_handoffs_cost_no_pass_over_each_other():
    def calls_with(handoffs):
        ledger = Ledger(TaskList(task_list(400)), Log(log(10)), Decisions(""))
        return calls_made_by(ledger_after, ledger, [handoff(n) for n in range(1, handoffs + 1)])

    assert calls_with(400) < 5 * calls_with(100)


def test_a_merge_costs_no_pass_for_each_moved_task_or_new_entry():
    def calls_with(size):
        tasks = task_list(size), task_list(size + 1), task_list(size, done=size // 2)
        logs = log(0), "# Log\n\n" + entry(1, year=2026) * size, log(size)
        return calls_made_by(merge, "TASKS.md", *tasks) + calls_made_by(merge, "LOG.md", *logs)

    assert calls_with(800) < 5 * calls_with(200)


ODD_LINES = (
    *("", "Prose", "  After: T003", "  验收: 好", "### Later", "## Done", "  - [ ] T002 Nested"),
    *("<!--", "  <!--", "-->", "```", "  ```", "<!-- prettier-ignore-end -->"),
)


def roughened(text, chance):
    """With odd lines, and with any mix of line ends."""
    oddness, crlf_share = chance.choice((0, 0.02, 0.1)), chance.choice((0, 0.5, 1))
    lines = []
    for line in text.splitlines():
        lines.append(line)
        if chance.random() < oddness:
            lines.append(chance.choice(ODD_LINES))
    return "".join(line + ("\r\n" if chance.random() < crlf_share else "\n") for line in lines)


def random_handoff(chance):
    number, old_entry = chance.randrange(1, 45), entry(chance.randrange(1, 45))
    new_entry = entry(chance.randrange(45), year=chance.choice((2025, 2026)))
    return Pending(
        tasks_before=chance.choice(("", task(number), task(number, "~"))),
        tasks=roughened(chance.choice(("", task(number, "x"), f"- [ ] T{number} Other")), chance),
        log_before=chance.choice(("", old_entry)),
        log=roughened(chance.choice(("", new_entry, f"{old_entry}- Note: More")), chance),
    )


@pytest.mark.parametrize("seed", range(40))
def test_merging_in_an_excerpt_gives_the_same_text_as_in_the_whole(monkeypatch, seed):
    chance = random.Random(seed)
    tasks, entries = roughened(task_list(40, done=10), chance), roughened(log(40), chance)
    ledger = Ledger(TaskList(tasks), Log(entries), Decisions(""))
    handoffs = [random_handoff(chance) for _ in range(12)]

    in_excerpts = ledger_after(ledger, handoffs)

    monkeypatch.setattr(excerpt, "_spans_to_cut", lambda document, sources: [])
    for one_handoff in handoffs:
        ledger = one_handoff.applied_to(ledger)
    assert in_excerpts == ledger


@pytest.mark.skipif(sys.platform == "win32", reason="there, GitPython starts every git")
def test_a_claim_imports_neither_gitpython_nor_the_secret_scan(project):
    project.ok("task", "add", "One")
    script = "import relay, sys; relay.claim_task('.', model='a'); print(*sys.modules)"

    loaded = project.run(sys.executable, "-c", script).out.split()

    assert "relay.workspace.git" in loaded
    assert "git" not in loaded
    assert "relay.secrets" not in loaded


@pytest.mark.parametrize("subfolder", ["", "apps/shop/"])
@pytest.mark.parametrize("others", [(), ("src/a.py", ".relay/manifest.json", "docs/LOG.md")])
def test_leaving_paths_out_of_a_tree_gives_the_tree_that_git_rm_does(repo, subfolder, others):
    names = ("LOG.md", ".relay/pending/1.md", *others)
    repo.commit({subfolder + name: name for name in names})
    opened, paths = open_repo(repo / subfolder), ("LOG.md", "TASKS.md", ".relay/pending")

    tree = tree_without_paths(opened, "HEAD", paths)

    opened.run("rm", "-r", "--cached", "--ignore-unmatch", *paths)
    assert tree == repo.git("write-tree")


@pytest.mark.parametrize("subfolder", ["", "apps/shop/"])
def test_reading_a_commit_lists_only_the_folders_that_are_asked_about(repo, subfolder):
    repo.commit({subfolder + name: name for name in ("LOG.md", "docs/a/b.md", "src/a.py")})
    # With its tree gone, any attempt to list `src` would fail.
    lost = repo.git("rev-parse", f"HEAD:{subfolder}src")
    (repo / f".git/objects/{lost[:2]}/{lost[2:]}").rename(repo / "lost")

    tree = GitTree(open_repo(repo / subfolder), "HEAD")

    assert tree.read("docs/a/b.md", limit=100) == b"docs/a/b.md"
    assert tree.list("docs/a") == ["docs/a/b.md"]
    assert "LOG.md" in tree.list(".")
    assert tree.is_folder("docs")
    assert not tree.exists("docs/b.md")


@pytest.mark.parametrize("add", [("add",), ("add", "--intent-to-add")], ids=" ".join)
def test_a_tree_built_on_head_has_nothing_that_was_only_staged(repo, add):
    repo.commit({"apps/shop/a.py": "a"})
    repo.write({"staged.txt": "outside the project"})
    repo.git(*add, "staged.txt")

    with staging(open_repo(repo / "apps/shop")) as stage:
        tree = stage.tree_of(repo.head, stage.status(), paths=[])

    assert tree == repo.git("rev-parse", "HEAD^{tree}")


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
