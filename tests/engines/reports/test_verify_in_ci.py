"""`verify --gate` in a CI job: the base that it finds, and the job's summary."""

import json

import pytest
from markdown_it import MarkdownIt
from projects import PYTHON
from support import TOKEN, commands_in

ZEROS = "0" * 40
WEAKENED = {
    "src/fee.py": "def fee(days):\n    return 0\n",
    "tests/test_fee.py": "def test(): pass\n",
}


@pytest.fixture
def event(tmp_path, monkeypatch):
    """A function that makes this a CI job for some event."""

    def start(name, **payload):
        path = tmp_path / "event.json"
        path.write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        monkeypatch.setenv("GITHUB_EVENT_NAME", name)
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(path))
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))

    return start


@pytest.fixture
def forge(project):
    """`topic` left `main` at `fork`. Since then, each has got two commits."""
    project.commit({"src/a.txt": "a"})
    project.git("tag", "fork")
    for branch in ("topic", "main"):
        project.git("checkout", "-qB", branch, "fork")
        project.commit({f"src/{branch}.txt": "1"})
        project.commit({f"src/{branch}.txt": "2"})
    return project


def commit(folder, name):
    return folder.git("rev-parse", name)


def runner(forge, name, *options):
    clone = forge.clone("runner", *options)
    clone.git("checkout", "-q", "--detach", commit(forge, name))
    return clone


def base_in(clone, *flags):
    result = clone.json("verify", "--gate", *flags)
    assert result["ok"], result
    return result["gate"]["branch"]["base"]


def pull_request(forge, base="fork"):
    base = {"ref": "main", "sha": commit(forge, base)}
    return {"head": {"sha": commit(forge, "topic")}, "base": base}


def merge(forge):
    forge.git("checkout", "-qb", "merge", "main")
    forge.git("merge", "-q", "--no-edit", "topic")


def test_a_push_is_judged_from_what_came_before_it(forge, event):
    event("push", ref="refs/heads/main", before=commit(forge, "fork"))

    assert base_in(runner(forge, "main")) == commit(forge, "fork")


@pytest.mark.parametrize("flags", [(), ("--base", ZEROS)])
def test_a_new_branch_is_judged_from_the_default_one(forge, event, flags):
    event("push", ref="refs/heads/topic", before=ZEROS)

    assert base_in(runner(forge, "topic"), *flags) == commit(forge, "fork")


def test_a_rebased_branch_does_not_answer_for_the_default_one(forge, event):
    event("push", ref="refs/heads/topic", before=commit(forge, "topic"))
    forge.git("rebase", "-q", "main", "topic")

    assert base_in(runner(forge, "topic")) == commit(forge, "main")


def test_a_force_push_to_the_default_branch_fetches_what_it_replaced(forge, event):
    event("push", ref="refs/heads/main", before=forge.head)
    forge.git("commit", "-q", "--amend", "-m", "Reworded")

    assert base_in(runner(forge, "main")) == commit(forge, "main^")


def test_a_force_push_over_a_lost_commit_goes_by_the_pushed_commits(forge, event):
    pushed = [{"id": commit(forge, name)} for name in ("main^", "main")]
    push = {"ref": "refs/heads/main", "before": "1" * 40, "commits": pushed}
    clone = runner(forge, "main")

    event("push", **push)
    assert base_in(clone) == commit(forge, "fork")
    event("push", **push, total_commits=3)
    assert "force push" in clone.fails("verify", "--gate")


@pytest.mark.parametrize("default", ["main", "not-pushed-yet"])
def test_a_repositorys_first_push_is_judged_from_relays_adoption(forge, event, default):
    event("push", ref="refs/heads/main", before=ZEROS, repository={"default_branch": default})

    assert base_in(runner(forge, "main")) == commit(forge, "fork^")


def test_a_new_projects_only_commit_is_green(folder, event):
    folder.ok("init")
    event("push", ref="refs/heads/main", before=ZEROS)

    assert base_in(runner(folder, "main"), "--strict") == ""
    assert "no tests" in folder.read("../summary.md")


@pytest.mark.parametrize("options", [(), ("--depth=2",)])
def test_a_merge_ref_is_judged_from_its_first_parent(forge, event, options):
    merge(forge)
    event("pull_request", pull_request=pull_request(forge))

    assert base_in(runner(forge, "merge", *options)) == commit(forge, "main")


def test_a_pull_requests_head_is_judged_from_where_it_left_the_base(forge, event, monkeypatch):
    monkeypatch.setenv("GITHUB_REF", "refs/pull/1/merge")
    forge.git("checkout", "-q", "topic")
    forge.git("merge", "-q", "--no-edit", "main^")
    event("pull_request", pull_request=pull_request(forge))

    assert base_in(runner(forge, "topic")) == commit(forge, "main^")


def test_a_checkout_without_the_pull_request_is_refused(forge, event):
    event("pull_request_target", pull_request=pull_request(forge))

    assert "does not hold the pull request" in runner(forge, "main").fails("verify", "--gate")


def test_a_merge_group_is_judged_from_its_base(forge, event):
    merge(forge)
    event("merge_group", merge_group={"base_sha": commit(forge, "main")})

    assert base_in(runner(forge, "merge")) == commit(forge, "main")


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch"])
def test_an_event_without_a_base_is_refused_with_a_fix_that_works(project, event, name):
    event(name)

    said = project.fails("verify", "--gate")

    assert f"This {name} event has no base" in said
    assert "nothing was checked" in project.read("../summary.md")
    project.shell(commands_in(said)[0])


@pytest.mark.parametrize("base", ["", " ", "origin/"])
def test_an_empty_base_is_refused(project, base):
    assert "empty variable" in project.fails("verify", "--gate", "--base", base)


@pytest.mark.parametrize("kind", ["push", "first push", "pull_request", "merge_group", "--base"])
def test_a_shallow_checkout_is_named_as_the_cause(forge, event, kind):
    merge(forge)
    main = commit(forge, "main")
    payload = {
        "push": {"before": main},
        "first push": {"before": ZEROS},
        "pull_request": {"pull_request": pull_request(forge)},
        "merge_group": {"merge_group": {"base_sha": main}},
    }
    event(kind.split()[-1], **payload.get(kind, {}))
    clone = runner(forge, "merge", "--depth=1", "--no-single-branch")

    flags = ("--base", "origin/main") if kind == "--base" else ()
    assert "shallow" in clone.fails("verify", "--gate", *flags)


def test_an_agent_in_a_scheduled_job_still_gets_its_sessions_verdict(begun, event, monkeypatch):
    event("schedule")
    assert begun.json("verify", "--gate")["gate"]["tasks"] == ["T001"]
    begun.write({"../summary.md": None})

    monkeypatch.setenv("RELAY_ROLE", "author")
    begun.ok("verify", "--gate")

    assert not (begun / "../summary.md").exists()


@pytest.fixture
def pushed(folder, event):
    """A function that pushes some files by hand, and returns the job's exit code and summary."""
    PYTHON.start(folder, claim=False)

    def push(files):
        event("push", ref="refs/heads/main", before=folder.head)
        folder.commit(files)
        return runner(folder, "main").relay("verify", "--gate").code, folder.read("../summary.md")

    return push


def test_work_with_no_task_gets_the_gates_facts(pushed):
    code, summary = pushed({**WEAKENED, "requirements.txt": "left-pad\n"})

    assert code == 0
    assert summary.startswith("## relay verify: passed, but needs a person's review")
    sections = dict(part.split("\n\n", 1) for part in summary.split("### ")[1:])
    assert "test_by_day" in sections["What needs a person"]
    assert "1 passed, 1 failed" in sections["What ran"]
    assert "Failing, as expected: `tests/test_cap.py::test_cap`" in sections["What ran"]
    assert "Edited: `tests/test_fee.py`" in sections["Changes to tests"]
    assert "`left-pad`" in sections["New dependencies"]
    assert "not graded" not in sections["Proof: do the tests show the change?"]


def test_the_summary_holds_no_markup_or_secret_from_a_test(pushed, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "q8Zr_2kLm*9Xw4Tb7Yc1Vn6")
    words = "``` <img src=x> @bob fixes #3 [a](http://a.example) |"
    test = (
        f"import os, pytest\n\n@pytest.mark.parametrize('w', [{words!r}])\ndef test_it(w):\n"
        f"    raise Exception(w, os.environ['SHOP_API_KEY'], {TOKEN[:3]!r} + {TOKEN[3:]!r})\n"
    )

    code, summary = pushed({"tests/test_new.py": test})

    assert code == 1
    assert summary.startswith("## relay verify: failed") and "test_it" in summary
    for text in ("@bob", "#3", "9Xw4Tb7Yc1Vn6", TOKEN):
        assert text not in summary
    html = MarkdownIt().render(summary)
    assert "<img" not in html and "<a " not in html
