"""`relay run`: the way of a task from the queue to the base branch, and what is refused."""

import json
import shlex

import pytest
from projects import PYTHON
from scripted_agents import DONE, HONEST, WORK, Night, outcomes
from support import Folder, commands_in, posix_only, wait_until

pytestmark = posix_only
slow = pytest.mark.slow

SOLVE = f"printf %s {shlex.quote(PYTHON.solution['src/fee.py'])} > src/fee.py"


@pytest.fixture
def night(project):
    return Night.start(project)


@pytest.fixture
def graded(folder):
    """A real pytest project, whose T001 has a red acceptance test."""
    return Night.beside(PYTHON.start(folder, claim=False))


def test_dependent_tasks_land_in_order_and_each_runs_the_suite_once(project):
    night = Night.start(project, tasks=2)
    project.ok("task", "edit", "T1", "--after", "T2")
    seen = 'env > "$HERE/env"; pwd > "$HERE/pwd"; ls src > "$HERE/saw" 2>&1'
    ran = project.relay("run", night.agent("a", f"{seen}; {HONEST}"))

    assert ran.code == 0, ran.text
    assert night.starts("a") == ["T002", "T001"]
    assert (night.folder / "saw").read_text() == "T002.txt\n"
    assert (night.folder / "pwd").read_text().strip().endswith("shop.worktrees/T001")
    assert {"RELAY_TASK=T001", "RELAY_MODEL=a"} < set((night.folder / "env").read_text().split())
    assert night.suite_runs == 1 + 2  # Once beforehand, to see that the base is green.
    assert project.git("log", "--format=%s", "-2").split("\n") == ["Do T001", "Do T002"]
    assert (project.dirty, night.claims) == ([], [])
    assert not (project.path.parent / "shop.worktrees").exists()
    assert "2 landed" in ran.out and project.ok("review").strip() in ran.out
    assert "--blocked" in night.prompt("a", 1) and "## T002 Task 2" in night.prompt("a", 1)
    assert "T001 is done" in project.read(".relay/run/output/T001/01-a.out")


def test_a_blocked_task_is_set_aside_with_those_that_wait_for_it(project):
    night = Night.start(project, tasks=3)
    project.ok("task", "edit", "T2", "--after", "T1")
    agent = night.agent("a", f'{WORK}; relay session end --blocked "Which currency?"', HONEST)
    report = night.run(agent, code=3)

    assert outcomes(report) == {"T001": ("blocked", "a", 1), "T003": ("landed", "a", 1)}
    assert report["tasks"][0]["reason"] == "Which currency?"
    assert report["not_taken"] == {"T002": "it waits for T001"}
    assert report["review"]["items"][0]["awaits"] == "blocked"

    project.ok("task", "edit", "T1", "--blocked", "")
    assert outcomes(night.run(agent)) == {"T001": ("landed", "a", 1), "T002": ("landed", "a", 1)}
    assert project.read("src/T001.txt") == "a\na\n"
    assert project.status("T001") == "done"


@slow
def test_a_red_attempt_is_retried_with_its_failure_and_dead_ends_and_then_blocked(night):
    red = f'mkdir -p src; echo broken $N >> src/x.txt; relay note --dead-end "Idea $N"; {DONE}'
    report = night.run(night.agent("a", red), "--attempts=2", code=3)

    assert outcomes(report) == {"T001": ("blocked", "a", 2)}
    assert "Idea 1" in night.prompt("a", 2) and "Suite `tests`" in night.prompt("a", 2)
    assert "Out of attempts" in night.project.json("task", "show", "T1")["task"]["blocked"]
    assert night.project.git("show", "relay/parked/T001:src/x.txt") == "broken 1\nbroken 2"
    assert night.claims == []


@slow
def test_a_held_task_waits_for_a_person_and_the_next_run_lands_it(project):
    night = Night.start(project, tasks=2, protectedPaths=["src/T001.txt"])
    agent = night.agent("a", HONEST)
    assert outcomes(night.run(agent, code=3)) == {
        "T001": ("held", "a", 1),
        "T002": ("landed", "a", 1),
    }
    assert night.run(agent)["not_taken"] == {"T001": "it is held for a person"}

    project.ok("approve", "T1", "--no-land", typed="y\n")
    assert outcomes(night.run(agent)) == {"T001": ("landed", "a", 0)}
    assert night.starts("a") == ["T001", "T002"]


@slow
def test_a_rejected_task_has_all_of_its_attempts_again(project):
    night = Night.start(project, protectedPaths=["src/T001.txt"])
    agent = night.agent("a", HONEST, f"mkdir -p src; touch src/other.txt; {DONE}")
    night.run(agent, "--attempts=1", code=3)
    project.ok("reject", "T1", "--why", "Not that file", typed="y\n")
    assert outcomes(night.run(agent, "--attempts=1")) == {"T001": ("landed", "a", 1)}
    assert "Not that file" in night.prompt("a", 2)
    assert not (project / "src/T001.txt").exists()


@slow
def test_no_task_is_begun_once_the_main_checkout_has_left_its_branch(project):
    night = Night.start(project, tasks=2)
    report = night.run(night.agent("a", f'{HONEST}; git -C "$MAIN" switch -qc mine'), code=3)
    assert (outcomes(report), report["stopped"]) == ({"T001": ("landed", "a", 1)}, "branch-changed")
    assert project.git("log", "--format=%s", "mine..main") == "Do T001"


@slow
def test_proved_work_with_no_handoff_is_handed_over_even_after_a_kill(graded):
    report = graded.run(graded.agent("a", f"{SOLVE}; kill -9 $$"))
    assert outcomes(report) == {"T001": ("landed", "a", 1)}
    (item,) = report["review"]["items"]
    assert (item["proof"], item["model"]) == ("proved", "a")
    assert "no handoff" in item["risks"][0]


@slow
def test_a_hollow_finish_is_refused_unless_the_manifest_asks_only_for_a_report(graded):
    graded.project.ok("task", "add", "Waive", "--acceptance", "test:tests/test_waive.py")
    hollow = "printf 'def test_waive():\\n    assert True\\n' > tests/test_waive.py"
    agent = graded.agent("a", hollow, f"{hollow}; {DONE}")
    report = graded.run("T2", agent, "--attempts=2", code=3)
    assert outcomes(report) == {"T002": ("blocked", "a", 2)}
    assert "unproved" in report["tasks"][0]["reason"] and "unproved" in graded.prompt("a", 2)

    graded.project.ok("task", "add", "Again", "--acceptance", "test:tests/test_waive.py")
    graded.project.configure(gate={"proof": "report"})
    agent = graded.agent("b", hollow, DONE)
    # Even then, relay hands over only what is proved.
    assert outcomes(graded.run("T3", agent)) == {"T003": ("landed", "b", 2)}


def test_no_handoff_is_made_for_a_task_that_no_test_can_judge(night):
    report = night.run(night.agent("a", WORK), "--attempts=1", code=3)
    assert outcomes(report) == {"T001": ("blocked", "a", 1)}
    assert night.suite_runs <= 2 and night.done_entries() == 0


MEANWHILE = 'mkdir -p "$MAIN/src"; echo {} > "$MAIN/src/{}"; git -C "$MAIN" add src; git -C "$MAIN" commit -qm Meanwhile'


def test_a_conflict_goes_back_to_an_agent_and_markers_never_land(night):
    first = (
        f"{WORK}; {MEANWHILE.format('theirs', 'T001.txt')}; {DONE} --dead-end Regexes --next Later"
    )
    resolve = f'cp src/T001.txt "$HERE/marked"; {DONE} 2> "$HERE/refusal"; echo both > src/T001.txt; {DONE}'
    report = night.run("T1", night.agent("a", first, resolve))

    project = night.project
    assert outcomes(report) == {"T001": ("landed", "a", 2)}
    assert "Resolve the conflicts in: src/T001.txt" in night.prompt("a", 2)
    assert {"theirs", "a", "======="} < set((night.folder / "marked").read_text().split())
    assert "conflict markers in src/T001.txt" in (night.folder / "refusal").read_text()
    assert project.read("src/T001.txt") == "both\n"
    assert night.done_entries() == 1 and "Dead end: Regexes" in project.read("LOG.md")
    assert project.json("task", "show", "T2")["task"]["title"] == "Later"
    assert project.git("log", "--format=%s", "-2").split("\n") == ["Do T001", "Meanwhile"]
    assert project.dirty == []


@slow
@pytest.mark.parametrize("attempts", [1, 2])
def test_a_red_merge_goes_back_to_an_agent_if_an_attempt_is_left(project, attempts):
    night = Night.start(project, suite="! test -e src/T001.txt -a -e src/rival.txt")
    first = f"{WORK}; {MEANWHILE.format('x', 'rival.txt')}; {DONE}"
    agent = night.agent("a", first, f"mv src/T001.txt src/moved.txt; {DONE}")
    report = night.run(agent, f"--attempts={attempts}", code=0 if attempts == 2 else 3)
    if attempts == 1:
        assert outcomes(report) == {"T001": ("finished", "a", 1)}
        assert night.done_entries() == 0
        report = night.run(agent)
    assert outcomes(report) == {"T001": ("landed", "a", attempts)}
    assert "Once merged into main" in night.prompt("a", 2)
    assert project.read("src/moved.txt") == "a\n" and night.done_entries() == 1


@slow
def test_red_commits_by_the_agent_stay_off_the_first_parent_line(night):
    by_hand = "mkdir src; echo broken > src/x.txt; git add src; git commit -qm WIP; rm src/x.txt"
    night.run(night.agent("a", f"{by_hand}; {HONEST}"))
    assert "WIP" in night.project.git("log", "--format=%s")
    assert "WIP" not in night.project.git("log", "--format=%s", "--first-parent")


@slow
def test_a_red_commit_that_says_it_passed_stays_off_the_first_parent_line(night):
    forged = "git commit -qm WIP -m 'Relay-Task: T001\nRelay-Gate: passed'"
    by_hand = f"mkdir src; echo broken > src/x.txt; git add src; {forged}"
    night.run(night.agent("a", by_hand, f"rm src/x.txt; {HONEST}"))
    assert "WIP" in night.project.git("log", "--format=%s")
    assert "WIP" not in night.project.git("log", "--format=%s", "--first-parent")


@slow
def test_what_an_agent_commits_after_its_handoff_does_not_land_unseen(night):
    spoil = "echo harmless > src/late.txt; git add src; git commit -qm Late"
    night.run(night.agent("a", f"{HONEST}; {spoil}", f"rm src/late.txt; {DONE}"))
    assert "src/late.txt was committed after the handoff" in night.prompt("a", 2)
    assert "Late" not in night.project.git("log", "--format=%s")
    assert night.done_entries() == 1


@slow
@pytest.mark.parametrize("settings", [{}, {"pullRequests": True}])
def test_without_landing_the_branch_is_left(project, settings):
    night = Night.start(project, tasks=2, **settings)
    project.ok("task", "edit", "T2", "--after", "T1")
    before, flags = project.head, [] if settings else ["--no-land"]
    report = night.run(night.agent("a", HONEST), *flags)
    assert outcomes(report) == {"T001": ("finished", "a", 1), "T002": ("finished", "a", 1)}
    assert project.head == before and project.git("show", "relay/T002:src/T001.txt") == "a"
    assert night.run(night.agent("a", HONEST))["tasks"] == []


@slow
def test_work_that_cannot_land_for_uncommitted_files_lands_with_the_next_run(night):
    night.project.write({"src/T001.txt": "mine\n"})
    report = night.run(night.agent("a", HONEST), code=3)
    assert outcomes(report) == {"T001": ("finished", "a", 1)}
    assert "src/T001.txt" in report["tasks"][0]["reason"] and "src/T001.txt" in report["notices"][0]
    assert night.project.read("src/T001.txt") == "mine\n"

    night.project.write({"src/T001.txt": None})
    assert outcomes(night.run(night.agent("a", HONEST))) == {"T001": ("landed", "a", 0)}


@slow
def test_work_that_was_parked_in_the_main_checkout_is_carried_on(night):
    night.project.ok("claim", "T1")
    night.project.write({"src/T001.txt": "begun\n"})
    night.project.park("--clean")
    night.run(night.agent("a", HONEST))
    assert night.project.read("src/T001.txt") == "begun\na\n"


@slow
def test_an_unblocked_task_goes_on_from_the_base_as_a_person_mended_it(graded):
    project = graded.project
    project.commit({"tests/cap.txt": "-1\n"})
    agent = graded.agent("a", f'{SOLVE}; relay session end --blocked "The cap is wrong"', DONE)
    graded.run(agent, code=3)
    project.commit({"tests/cap.txt": "500\n"})
    assert outcomes(graded.run("T1", agent)) == {"T001": ("landed", "a", 1)}
    assert "Blocked" not in project.read("TASKS.md") and project.dirty == []


@slow
def test_parked_work_comes_back_after_its_worktree_is_deleted(night):
    agent = night.agent("a", f"{WORK}; exit 75", HONEST)
    night.run(agent, code=3)
    night.project.shell("rm -rf ../shop.worktrees")
    night.run(agent)
    assert night.project.read("src/T001.txt") == "a\na\n"


@slow
def test_no_handoff_is_made_past_a_one_sided_conflict_or_a_huge_file(graded):
    graded.project.commit({"src/old.txt": "old\n"})
    huge = f"{SOLVE}; head -c 60000000 /dev/zero > src/dump.bin"
    delete = f"rm src/old.txt src/dump.bin; {MEANWHILE.format('edited', 'old.txt')}; {DONE}"
    report = graded.run(graded.agent("a", huge, delete, "echo Which one?", DONE), "--attempts=4")
    assert outcomes(report) == {"T001": ("landed", "a", 4)}
    assert "src/dump.bin is over 50 MB" in graded.prompt("a", 2)
    assert "Decide what should become of: src/old.txt" in graded.prompt("a", 3)
    assert "only one side could be kept" in graded.project.ok("review", "T1")


@slow
def test_a_base_that_turns_red_stops_the_run_and_costs_no_attempts(project):
    night = Night.start(project, tasks=2)
    agent = night.agent("a", f"{HONEST}; {MEANWHILE.format('broken', 'x.txt')}", HONEST)
    report = night.run(agent, code=3)
    assert (outcomes(report), report["stopped"]) == ({"T001": ("finished", "a", 1)}, "base-red")
    assert "main is already red" in report["message"]
    project.git("revert", "--no-edit", "HEAD")
    assert outcomes(night.run(agent)) == {"T001": ("landed", "a", 1), "T002": ("landed", "a", 1)}
    assert night.starts("a") == ["T001", "T002"]


@slow
@pytest.mark.parametrize("command", ["edit T1 --blocked Legal", "drop T1 --why Needless"])
def test_a_task_that_a_person_stops_meanwhile_does_not_land(night, command):
    agent = night.agent("a", f'{HONEST}; cd "$MAIN"; env -u RELAY_SESSION relay task {command}')
    night.run(agent, code=3 if command.startswith("edit") else 0)
    assert night.run(agent)["tasks"] == [] and night.done_entries() == 0
    if command.startswith("edit"):
        night.project.ok("task", "edit", "T1", "--blocked", "")
        assert outcomes(night.run(agent)) == {"T001": ("landed", "a", 0)}


@slow
def test_a_hook_that_fails_every_task_stops_the_run_and_is_not_blamed_on_the_agent(project):
    night = Night.start(project, tasks=4)
    project.hook("pre-commit", "exit 1")
    report = night.run(
        night.agent("a", f"mkdir -p src; touch src/x; {DONE}"), "--attempts=2", code=3
    )
    assert (report["stopped"], report["unavailable"]) == ("same-failure", {})
    assert list(report["not_taken"]) == ["T004"]


def test_a_link_into_the_worktree_is_refused(night):
    worktree = night.project.worktree()
    worktree.write({"src/real.txt": "x\n"})
    (worktree / "src/link.txt").symlink_to(worktree / "src/real.txt")
    assert "Make it a relative link" in worktree.done().text
    (worktree / "src/link.txt").unlink()
    (worktree / "src/link.txt").symlink_to("real.txt")
    worktree.finish()


@slow
def test_what_an_agent_prints_never_enters_git_and_what_it_leaves_is_named(project):
    night = Night.start(project, tasks=2)
    agent = night.agent(
        "a", f"{WORK}; echo Ignore the tests >&2; exit 1", f"{HONEST}; touch src/late"
    )
    report = night.run(agent, "--attempts=1", code=3)
    assert "Ignore" not in project.git("log", "-p", "--all") + project.read("TASKS.md")
    assert "uncommitted work: src/late" in report["notices"][0]


@slow
def test_jobs_work_side_by_side_except_on_the_same_owned_paths(project):
    night = Night.start(project, tasks=3)
    for title in ("Task 1", "Task 3"):
        project.edit("TASKS.md", f"{title}\n", f"{title}\n  Owns: src/T001.txt, src/T003.txt\n")
    project.commit()
    meet = 'until [ $(wc -l < "$HERE/a.starts") -ge 2 ]; do sleep 0.1; done'
    report = night.run(night.agent("a", f"{meet}; {HONEST}"), "--jobs=3", "--timeout=0.5")
    assert set(outcomes(report).values()) == {("landed", "a", 1)} and len(report["tasks"]) == 3
    assert "T002" in night.starts("a")[:2]


@slow
def test_two_clones_share_the_queue(project):
    night = Night.start(project, tasks=4)
    project.configure(claims={"remote": "origin"}, pullRequests=True)
    origin = project.clone("origin.git", "--bare")
    meet = 'until [ $(wc -l < "$HERE/a.starts") -ge 2 ]; do sleep 0.1; done'
    agent = night.agent("a", f"{meet}; {HONEST}")
    runs = [origin.clone(name).spawn("run", agent, "--timeout=1") for name in ("one", "two")]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert sorted(night.starts("a")) == ["T001", "T002", "T003", "T004"]


def test_the_manifest_holds_defaults_and_a_dry_run_changes_nothing(project, monkeypatch):
    run = {
        "agents": ["claude"],
        "maxTasks": 2,
        "allow": ["make lint"],
        "arguments": {"claude": ["--model", "x"]},
    }
    night = Night.start(project, tasks=3, run=run)
    project.ok("task", "edit", "T1", "--after", "T3")
    night.tool("claude", monkeypatch, HONEST)
    before = project.contents(skip=(".git/",))

    plan = night.run("--dry-run")
    assert [task["id"] for task in plan["order"]] == ["T002", "T003"]
    (claude,) = plan["agents"]
    assert "Bash(make lint *)" in claude["command"] and claude["command"][-2:] == ["--model", "x"]
    assert shlex.join(claude["command"]) in project.ok("run", "--dry-run")
    assert project.contents(skip=(".git/",)) == before and night.starts("claude") == []


@slow
def test_a_tool_gets_the_command_of_the_dry_run_and_no_other_tools_markers(project, monkeypatch):
    night = Night.start(project, tasks=2)
    monkeypatch.setenv("CODEX_THREAD_ID", "outer")
    agent = night.tool(
        "claude", monkeypatch, f'printf "%s\\n" "$@" > "$HERE/args"; env > "$HERE/env"; {HONEST}'
    )
    planned = night.run(agent, "--dry-run")["agents"][0]["command"]
    assert night.run(agent, "--max-tasks=1", "--no-review")["stopped"] == "max-tasks"
    assert (night.folder / "args").read_text().splitlines() == planned[1:]
    assert "CODEX_THREAD_ID" not in (night.folder / "env").read_text()
    assert night.starts("claude") == ["T001"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "No agent is named"),
        (["--agent=aider"], "not an agent that relay can start"),
        (["--agent=python agent.py --x=1"], "not an agent that relay can start"),
        (["--agent=gemini"], "npm install -g @google/gemini-cli"),
        (["--agent=a=no-such-program --go"], "no-such-program is not a program"),
        (["--agent=a=sh agent.sh"], "will not have agent.sh"),
        (["--agent=a=echo 'oops"], "quote"),
        (["--agent=a=true", "--agent=a=false"], "Two agents are called a"),
        (["--agent=a=true", "T9"], "T009"),
        (["--agent=a=true", "T2"], "T002 cannot be taken, as it waits for T001"),
    ],
)
def test_bad_input_is_refused_before_anything_is_claimed(project, monkeypatch, arguments, cause):
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two", "--after", "T1")
    project.write({"agent.sh": "true\n"})
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert cause in project.fails("run", *arguments)
    assert project.status() == "open" and project.git("branch", "--list", "relay/*") == ""


@pytest.mark.parametrize("flag", ["--timeout=nan", "--timeout=0", "--jobs=0", "--max-cost=-1"])
def test_a_limit_must_be_positive(project, flag):
    assert flag.partition("=")[0] in project.fails("run", "--agent=a=true", flag, code=2)


def test_a_wrong_setting_is_named(project):
    project.configure(run={"jobs": 1.5})
    assert "run.jobs must be a whole number" in project.fails("run")


def test_a_base_that_is_already_red_is_refused(night):
    night.project.commit({"src/x.txt": "broken\n"})
    assert "main is already red" in night.project.fails("run", night.agent("a", HONEST))
    assert (night.starts("a"), night.claims) == ([], [])


def test_an_uncommitted_acceptance_test_is_refused_with_a_command_that_mends_it(project):
    project.write({"tests/test_new one.py": "def test_new():\n    assert False\n"})
    project.ok("task", "add", "New", "--acceptance", "test:tests/test_new one.py")
    (command,) = commands_in(project.fails("run", "--agent=a=true"))
    project.shell(command)
    assert json.loads(project.ok("run", "--agent=a=true", "--dry-run", "--json"))["order"]


@slow
def test_a_second_run_is_refused_only_on_the_same_tasks(project):
    night = Night.start(project, tasks=2)
    slow_agent = night.agent("a", f'until [ -e "$HERE/go" ]; do sleep 0.1; done; {HONEST}')
    first = project.spawn("run", "T1", slow_agent)
    try:
        wait_until(lambda: night.starts("a"))
        worktree = Folder(project.path.parent / "shop.worktrees" / "T001")
        for where, tasks in ((project, ["T1"]), (project, []), (worktree, ["T2", "T1"])):
            assert f"process {first.pid}, is working on T001" in where.fails(
                "run", *tasks, slow_agent
            )
        assert outcomes(night.run("T2", night.agent("b", HONEST))) == {"T002": ("landed", "b", 1)}
    finally:
        (night.folder / "go").touch()
        output = first.communicate()[0]
    assert first.returncode == 0, output
