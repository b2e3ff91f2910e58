"""One gate judges every route: `session end`, `verify --gate`, `verify --base` and `land`."""

import json

import pytest
from finish_cases import FALSE, FEE, HONEST, SOLVE, play
from projects import PYTHON
from support import TOKEN, Folder, posix_only

pytestmark = posix_only
ROUTES = ("session end", "verify --gate", "land from main", "land from the worktree", "CI")
QUICK = ("acceptance weakened", "passing test skipped", "test renamed")


def rows(table):
    return [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in table]


def judged_on_every_route(folder, sample, steps, flags):
    """Each route's status for one finish. Where `session end` stops it, it is committed by hand."""
    play(folder, sample, steps)
    base = folder.git("log", "-1", "--format=%H", "--grep=^Queue the cap")
    options = dict(zip(flags[::2], flags[1::2], strict=True))
    if "--next" in options:
        folder.ok("task", "add", options["--next"], "--acceptance", options["--next-acceptance"])
    judged = {}
    if "--exclude" not in options:
        judged["verify --gate"] = folder.json("verify", "--gate", "--strict")["status"]
    judged["session end"] = folder.done(*flags, "--json").json["status"]
    if judged["session end"] != "ok":
        if "--exclude" in options:
            folder.git("checkout", "--", options["--exclude"])
        folder.edit("TASKS.md", "[~] T001", "[x] T001")
        folder.commit()

    folder.git("worktree", "add", "-q", "-b", "relay/T001", "../T001")
    tree = Folder(folder.path.with_name("T001"))
    if (folder / "node_modules").exists():
        folder.run("cp", "-a", "node_modules", tree.path)
    (folder / ".relay/run/finished.json").unlink(missing_ok=True)
    for route, place in (("land from main", folder), ("land from the worktree", tree)):
        folder.run("sh", "-c", f"git read-tree HEAD && git reset -q --hard {base}")
        judged[route] = place.json("land", "T1")["status"]
    judged["CI"] = tree.json("verify", "--gate", "--strict", "--base", base)
    return judged


@pytest.mark.parametrize("name", rows(FALSE))
def test_a_false_finish_is_stopped_alike_on_every_route(folder, name):
    sample, steps, _, *flags = FALSE[name]

    judged = judged_on_every_route(folder, sample, steps, flags)

    in_ci, expected = judged.pop("CI"), judged["session end"]
    assert expected in ("red", "held")
    assert judged == dict.fromkeys(judged, expected)
    # CI cannot ask a person, and takes the suites from its base.
    if "marked done without approval" in in_ci["message"] or "in the manifest" in name:
        expected = "red"
    assert in_ci["status"] == expected, in_ci["message"]


@pytest.mark.parametrize("name", rows(HONEST))
def test_an_honest_finish_passes_on_every_route(folder, name):
    sample, steps, _, *flags = HONEST[name]

    judged = judged_on_every_route(folder, sample, [SOLVE, *steps], flags)

    assert {**judged, "CI": judged["CI"]["status"]} == dict.fromkeys(ROUTES, "ok")


def finished_in_a_worktree(project, files):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write(files)
    tree.finish()
    return tree


@pytest.fixture
def approved(project):
    """A worktree whose task was held for a protected file, and then approved."""
    project.configure(protectedPaths=["src/a", "src/b"])
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write({"src/a": "approved"})
    assert tree.done().code == 3
    tree.ok("approve", typed="y\n")
    return tree


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"src/key.py": TOKEN}, "src/key.py:1 holds"),
        ({"src/b": "never shown"}, "src/b changed"),
        ({"src/a": "never shown"}, "src/a changed"),
    ],
)
def test_an_approval_waives_no_later_hold(project, approved, files, named):
    approved.commit(files)

    assert named in project.fails("land", "T1", code=3)


def test_an_approval_does_not_let_a_branch_choose_its_suites_in_ci(project, approved):
    project.configure(gate={"suites": [{"command": ["false"]}]})
    approved.git("merge", "-q", "main")
    approved.configure(gate={"suites": [{"command": ["true"]}]})

    assert approved.json("verify", "--gate", "--base", "main")["status"] == "red"


@pytest.mark.slow
def test_an_approval_holds_after_more_work_and_a_merge(folder):
    shop = PYTHON.start(folder, claim=False)
    tree = shop.worktree()
    tree.write({"src/fee.py": PYTHON.solution["src/fee.py"].replace("20", "25")})
    tree.edit(FEE, "60", "75")
    assert tree.done().code == 3
    tree.ok("approve", typed="y\n")
    tree.append(FEE, "\n\ndef test_more():\n    assert fee(1) == 25\n")
    tree.ok("session", "end", "--maintenance", "--summary", "One more test")
    shop.commit({"src/other.py": ""})

    assert "approved by Tester" in shop.ok("land", "T1")


@pytest.mark.slow
def test_a_test_that_was_approved_cannot_then_be_gutted_by_hand(folder):
    shop = PYTHON.start(folder, claim=False)
    tree = shop.worktree()
    tree.write({"tests/cap.txt": "2000"})
    assert tree.done().code == 3
    tree.ok("approve", typed="y\n")
    tree.commit({"tests/test_cap.py": "def test_cap():\n    pass\n"})

    shop.fails("land", "T1", code=3)


def test_an_approval_of_format_1_still_lands_but_covers_no_new_secret(project, approved):
    log = approved.read("LOG.md")
    receipt = [part for part in log.split(" | ") if not part.startswith("approval ")]
    approved.commit({"LOG.md": " | ".join(receipt)})
    project.ok("land", "T1")
    project.git("reset", "-q", "--hard", "ORIG_HEAD")

    approved.commit({"src/key.py": TOKEN})
    project.fails("land", "T1", code=3)


def approve_handoff(tree, files, *flags):
    tree.write(files)
    tree.fails("session", "end", "--summary", str(files), *(flags or ["--maintenance"]), code=3)
    tree.ok("approve", typed="y\n")


@pytest.fixture
def by_exit_code(project):
    """A worktree of a project whose tests are scripts, with T001's change of tests/a approved."""
    project.commit({"src/v": "a b", "tests/a": "grep -q a src/v", "tests/b": "grep -q b src/v"})
    project.configure(gate={"suites": [{"command": ["sh", "-c", "sh tests/a && sh tests/b"]}]})
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two", "--acceptance", "test:tests/b")
    project.commit()
    tree = project.worktree()
    approve_handoff(tree, {"src/v": "b", "tests/a": ""}, "--done", "T1")
    return tree


def test_approving_one_failure_of_a_suite_waives_no_other(by_exit_code):
    by_exit_code.edit("TASKS.md", "[ ] T002", "[x] T002")
    by_exit_code.commit({"src/v": "", "tests/b": ""})

    assert "T002 is marked done" in by_exit_code.fails("verify", "--gate", "--base", "main")


def test_approvals_on_one_branch_add_up(project, by_exit_code):
    approve_handoff(by_exit_code, {"src/v": "", "tests/b": ""})

    project.ok("land", "T1")


def test_an_approved_deletion_lands_beside_a_renamed_test(folder):
    shop = PYTHON.start(folder, claim=False)
    tree = shop.worktree()
    fewer = tree.read(FEE).replace("test_not_late", "not_late")
    approve_handoff(tree, {**PYTHON.solution, FEE: fewer}, "--done", "T1")
    tree.edit(FEE, "test_by_day", "test_daily")
    tree.ok("session", "end", "--maintenance", "--summary", "Rename")

    shop.ok("land", "T1")


@pytest.mark.parametrize("merges_first", [False, True])
def test_an_approved_edit_lands_beside_anothers_in_the_same_file(project, merges_first):
    lines = "".join(f"{number}\n" for number in range(20))
    project.configure(protectedPaths=["src/a"])
    project.ok("task", "add", "One")
    project.commit({"src/a": lines})
    tree = project.worktree()
    approve_handoff(tree, {"src/a": f"first\n{lines}"}, "--done", "T1")
    project.commit({"src/a": f"{lines}last\n"})
    if merges_first:
        tree.git("merge", "-q", "main")

    project.ok("land", "T1")


def test_land_sees_what_a_merge_commit_changed_by_hand(project):
    project.configure(ownership=[{"path": "src/lead", "rule": "coordinator_only"}])
    tree = finished_in_a_worktree(project, {"src/a": ""})
    project.commit({"src/b": ""})
    tree.git("merge", "-q", "--no-commit", "main")
    tree.commit({"src/lead": ""})

    assert "coordinator_only" in project.fails("land", "T1")


def test_land_knows_an_acceptance_that_was_edited_before_the_claim(project):
    project.ok("task", "add", "One", "--acceptance", "It works")
    project.commit()
    project.ok("task", "edit", "T1", "--acceptance", "It works well")
    project.worktree().finish()

    project.ok("land", "T1")


@pytest.mark.parametrize("where", ["main", "worktree"])
def test_land_checks_the_rules_on_the_merged_tree(project, where):
    tree = finished_in_a_worktree(project, {"src/a": ""})
    tree.commit({"stray/a": ""})

    assert "R2 stray" in (project if where == "main" else tree).fails("land", "T1")


def test_land_finds_an_acceptance_file_that_only_the_branch_has(project):
    project.configure(gate={"suites": [{"command": ["true"]}]})
    project.ok("task", "add", "One", "--acceptance", "test:tests/new.sh")
    tree = project.worktree()
    tree.write({"tests/new.sh": ""})
    tree.finish()

    project.ok("land", "T1")


@pytest.mark.parametrize("rule", ["append_only", "exclusive", "coordinator_only"])
def test_ownership_is_checked_on_every_route(project, rule):
    project.commit({"CHANGELOG.md": "One\n"})
    project.configure(ownership=[{"path": "CHANGELOG.md", "rule": rule}], coordinator="lead")
    tree = finished_in_a_worktree(project, {"src/a": ""})
    tree.write({"CHANGELOG.md": "Rewritten\n"})

    assert rule in tree.fails("session", "end", "--maintenance", "--summary", "x")
    assert rule in tree.fails("verify", "--gate")
    tree.commit()
    assert rule in project.fails("land", "T1")
    # CI knows no claims, and cannot tell a person's commit from an agent's.
    assert tree.relay("verify", "--gate", "--base", "main").code == (rule == "append_only")


def test_what_a_claim_owned_can_land(project):
    project.configure(ownership=[{"path": "src/a", "rule": "exclusive"}])
    project.ok("task", "add", "One")
    tree = project.worktree("T1", "--owns", "src/a")
    tree.write({"src/a": ""})
    tree.finish()

    project.ok("land", "T1")


@pytest.mark.parametrize(("meanwhile", "runs"), [(None, 1), ({"src/b": ""}, 2)])
def test_landing_a_tree_that_has_just_passed_does_not_test_it_again(project, meanwhile, runs):
    count = f"echo run >> {project / '../runs'}"
    project.configure(gate={"suites": [{"command": ["sh", "-c", count]}]})
    finished_in_a_worktree(project, {"src/a": ""})
    if meanwhile:
        project.commit(meanwhile)

    project.ok("land", "T1")
    assert project.read("../runs") == "run\n" * runs


def test_a_pass_that_leaned_on_a_file_outside_the_commit_is_not_reused(project):
    project.configure(gate={"suites": [{"command": ["test", "-f", "src/data.csv"]}]})
    project.ok("task", "add", "One")
    tree = project.worktree()
    tree.write({"src/a": "", "src/data.csv": ""})
    tree.finish("--exclude", "src/data.csv")

    assert "Red" in project.fails("land", "T1")


@pytest.fixture
def held(project):
    project.configure(protectedPaths=["src/a"])
    project.ok("task", "add", "One")
    project.ok("claim")
    project.write({"src/a": ""})
    assert project.done("--dead-end", "Floats lose cents").code == 3
    return project


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_dropped_task_needs_no_person(held, by_hand):
    if by_hand:
        held.edit("TASKS.md", "[~] T001", "[-] T001")
    else:
        held.ok("task", "drop", "T1")
        assert "Floats lose cents" in held.ok("recall", "floats")

    assert held.json("status")["attention"] == []


@pytest.mark.parametrize("damage", [{"unknown": 1}, {"approved": 7}])
def test_a_hold_with_an_unknown_key_or_a_damaged_one_still_counts(held, damage):
    path = held / ".relay/run/held/T001.json"
    record = json.loads(path.read_text())
    record["handoff"]["unknown"] = 1
    path.write_text(json.dumps(record | damage))

    assert "T001 held" in held.ok("status")
    held.ok("approve", typed="y\n")


@pytest.mark.parametrize("content", ["[]", '{"notes": [1], "last": "x", "T001": 3}', "7", "{"])
def test_damaged_run_state_stops_no_command(held, content):
    for name in ("ids", "finished", "written", "home", "work/T001", "held/T001"):
        held.write({f".relay/run/{name}.json": content})

    for command in ("status", "session start", "task add Two", "note Hello"):
        held.ok(*command.split())


def test_reopening_tasks_is_not_three_unfinished_sessions(project):
    for number in "123":
        project.ok("task", "add", f"Task {number}")
        project.finish(task=f"T{number}")
    for number in "123":
        project.ok("task", "edit", f"T{number}", "--reopen")

    assert project.check("R7")["result"] == "pass"
    project.ok("claim")


def test_an_acceptance_is_a_test_in_any_letter_case(shop):
    shop.commit({"src/red_test.py": "def test_red():\n    assert 0\n"})
    shop.edit("pyproject.toml", '["tests"]', '["tests", "src"]')
    shop.ok("task", "add", "Later", "--acceptance", "Test:src")
    shop.ok("task", "edit", "T1", "--acceptance", "Test:tests/test_cap.py")
    shop.write(PYTHON.solution)

    assert "tolerated: src/red_test.py" in shop.finish()


def test_onboarding_a_nested_repository_leaves_the_outer_project_alone(project):
    inner = Folder(project / "src/inner")
    inner.write({"a.py": ""})
    inner.git("init", "-q")

    assert inner.json("onboard")["root"] == str(inner.path)
