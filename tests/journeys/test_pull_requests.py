"""From labelled issues to merged pull requests, on a real Gitea and through the real `gh`."""

import pytest
from scripted_agents import DONE, answers
from support import TOKEN, Folder, commands_in, posix_only
from teams import HELD, HONEST, WORK, awaiting, standings

pytestmark = posix_only


def test_three_issues_become_pull_requests_that_people_merge_review_and_close(team):
    site, home = team.site, team.home
    cap = site.add_issue("Cap the fee", "It must never pass 10.", ["relay"])
    show = site.add_issue("Show the cap", labels=["relay"], blocked_by=[cap])
    price = site.add_issue("Raise the price", labels=["relay"])
    site.add_issue("Not for an agent")
    if site.kind == "github":
        site.rate_limit(1, secondary=True, matching="issues")
        site.fail_next(matching="POST", after=True)
    home.ok("task", "import", "--issues", "relay")
    base = team.on("main", "rev-parse", "TIP")

    asked = answers(asked=[{"quote": "Cap the fee", "where": "src/T001.txt:1"}])
    reviewer = team.night.reviewer("rex", asked, answers())
    tasks = team.run(HONEST, HONEST, HELD, HONEST, args=[reviewer], code=3)

    assert [task["outcome"] for task in tasks.values()] == ["finished", "finished", "held"], tasks
    first, second, third = site.requests()
    assert [task["pull_request"] for task in tasks.values()] == [first.url, second.url, third.url]
    assert [one.proposal.base for one in (first, second, third)] == ["main", "relay/T001", "main"]
    assert [one.proposal.is_draft for one in (first, second, third)] == [False, False, True]
    assert f"Closes #{cap}" in first.proposal.body
    assert "| Cap the fee | `src/T001.txt:1` |" in first.proposal.body
    assert f"This builds on #{first.number}" in second.proposal.body
    assert "prices.txt changed" in third.proposal.body.partition("Closes")[0]
    assert team.code_in("T002") == ["src/T002.txt"]
    assert team.on("main", "rev-parse", "TIP") == base
    assert standings(home) == {"T001": "in-review", "T002": "in-review", "T003": "held"}

    site.review(first.number, "commented", "", "src/T001.txt", 1, "Say it twice")
    site.comment(third.number, "Prices are set elsewhere")
    site.close(third.number)
    tasks = team.run(HONEST, args=[reviewer, "T001", "T002"])
    assert "At src/T001.txt:1: Say it twice" in team.night.prompt("ann", 4)
    assert tasks["T001"]["pull_request"] == first.url
    assert team.on("relay/T001", "show", "TIP:src/T001.txt") == "round 1\nround 4"
    assert not team.request("T001").proposal.is_draft
    assert len(site.requests()) == 3
    assert home.json("task", "show", "T3")["task"]["rejected"] == "Prices are set elsewhere"

    site.merge(first.number, "squash")
    assert team.sync() == {"T001": "done", "T002": "in-review", "T003": "ready"}
    assert team.request("T002").proposal.base == "main"
    assert team.code_in("T002") == ["src/T002.txt"]
    assert team.on("relay/T002", "rev-list", "--count", "main..TIP").strip() == "1"
    site.merge(second.number, "squash")
    team.sync()

    assert standings(home) == {"T001": "done", "T002": "done", "T003": "ready"}
    assert standings(team.clone()) == {"T001": "done", "T002": "done"}
    assert [site.issue_is_open(one) for one in (cap, show, price)] == [False, False, True]
    assert home.git("branch", "--list", "relay/T*") == ""
    assert team.clone().relay("verify").code == 0


@pytest.mark.slow
def test_an_agents_words_and_file_names_stay_text(team):
    team.label("Cap the fee")
    other = team.site.add_issue("Another matter")
    summary = f"Fixes #{other}, ask @maintainer <img src=x>"
    end = f"relay session end --done $RELAY_TASK --summary '{summary}' --risk 'closes #{other}'"
    own_commit = f"git add -A src; git commit -qm 'Resolves #{other}'"
    team.run(f"{WORK}; {own_commit}; echo x > 'src/closes #{other}'; {end}")

    request = team.request("T001")
    for text in (request.proposal.body, team.on("relay/T001", "log", "main..TIP")):
        assert f"#{other}" not in text
        assert "@maintainer" not in text
    assert "<img" not in request.proposal.body
    team.site.merge(request.number)
    assert team.site.issue_is_open(other)


@pytest.mark.slow
def test_the_token_reaches_no_agent_test_or_hook(team):
    seen = team.night.folder / "seen"
    record = f"echo $0=${team.site.token_variable} >> {seen}"
    team.home.configure(
        gate={"suites": [{"command": ["sh", "-c", record, "suite"]}], "proof": "report"},
        worktree={"setup": ["sh", "-c", record, "setup"]},
    )
    team.home.commit()
    team.home.git("push", "-q", "origin", "main")
    for name in ("pre-commit", "pre-push", "reference-transaction"):
        hook = team.home / f".git/hooks/{name}"
        hook.write_text(f"#!/bin/sh\n{record}\n")
        hook.chmod(0o755)
    team.label("Cap the fee")
    seen.write_text("")
    team.run(f"{record}; {HELD}", code=3)
    team.home.ok("approve", "T1", typed="y\n")
    team.sync()

    lines = seen.read_text().split()
    assert {"suite=", "setup=", "ann=", "pre-commit=", "pre-push="} <= {
        line.rpartition("/")[2] for line in lines
    }
    assert all(line.endswith("=") for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "text"), [(".github/workflows/x.yml", "on: push"), ("src/key.txt", TOKEN)]
)
def test_work_held_for_a_secret_or_for_ci_is_not_pushed_until_it_is_approved(on_gitea, path, text):
    team = on_gitea
    team.home.configure(claims={"remote": "origin"}, allowedTopLevel=["src", ".github"])
    team.home.commit()
    team.home.git("push", "-q", "origin", "main")
    team.label("Change it")
    writes = f"mkdir -p $(dirname {path}); echo '{text}' > {path}"
    tasks = team.run(writes, HONEST, code=3)

    assert (tasks["T001"]["outcome"], tasks["T001"]["pull_request"]) == ("held", None)
    other = team.clone()
    assert path in awaiting(other)["T001"]["why"][0]
    assert other.git("log", "--all", "--format=%h", "--", path) == ""
    assert "another clone" in other.relay("approve", "T1", typed="y\n").text
    team.home.ok("approve", "T1", typed="y\ny\n")
    team.sync()
    assert path in team.code_in("T001")


@pytest.mark.slow
@pytest.mark.parametrize("git", [False, True])
def test_a_forge_that_is_down_loses_nothing_and_the_result_says_what_to_repeat(team, git):
    team.label("Cap the fee")
    with team.site.down(git=git):
        (task,) = team.run(code=3).values()
        assert (task["outcome"], task["pull_request"]) == ("finished", None)
        assert "relay pr" in task["reason"]
        assert "relay pr" in team.home.fails("pr")
        team.home.fails("task", "import", "--issues", "relay")
    assert team.site.requests() == []

    assert team.sync() == {"T001": "in-review"}
    assert team.sync() == {"T001": "in-review"}
    (request,) = team.site.requests()
    assert team.code_in("T001") == ["src/T001.txt"]
    assert team.night.starts("ann") == ["T001"]
    team.site.review(request.number, "changes requested", "Once more")
    with team.site.down(git=git):
        team.home.fails("pr")
    assert team.sync() == {"T001": "ready"}


@pytest.mark.slow
def test_a_run_that_dies_around_the_request_makes_no_second_one(team, monkeypatch):
    from relay.forge import forge_at

    team.label("Cap the fee")
    kind = type(forge_at(team.site.url, team.site.kind))
    really_open = kind.open

    def open_and_die(*arguments):
        really_open(*arguments)
        raise SystemExit(9)

    with monkeypatch.context() as patch:
        patch.setattr(kind, "open", open_and_die)
        agent = team.night.agent("ann", HONEST)
        assert team.home.relay("run", "--pr", "--no-wait", agent).code == 9
    assert team.sync(clone=team.clone()) == {"T001": "in-review"}
    team.run()
    assert len(team.site.requests()) == 1
    assert team.night.starts("ann") == ["T001"]


@pytest.mark.slow
def test_nothing_is_pushed_without_asking_and_pr_opens_what_a_run_left(on_gitea):
    team = on_gitea
    for title in ("One", "Two"):
        team.home.ok("task", "add", title)
    team.home.commit()
    team.home.git("push", "-q", "origin", "main")
    before = team.home.git("ls-remote", "origin")
    team.night.run("--no-land", team.night.agent("ann", HONEST))
    assert team.home.git("ls-remote", "origin") == before

    assert team.sync("T1") == {"T001": "in-review"}
    team.site.merge(team.request("T001").number, "squash")
    assert team.sync() == {"T001": "done", "T002": "in-review"}
    team.site.merge(team.request("T002").number)
    assert team.sync() == {"T002": "done"}


@pytest.mark.slow
def test_a_persons_own_branch_gets_a_request_when_it_is_named(on_gitea):
    team, home = on_gitea, on_gitea.home
    team.label("Cap the fee")
    home.git("switch", "-qc", "my-fee")
    home.ok("claim", "T1")
    home.write({"src/fee.txt": "10\n"})
    home.finish()
    team.sync("T1")
    (request,) = team.site.requests()
    assert (request.branch, request.head) == ("my-fee", home.git("rev-parse", "HEAD").strip())


@pytest.mark.slow
def test_a_base_with_unpushed_code_is_refused_before_anything_is_claimed(on_gitea):
    team = on_gitea
    team.label("Cap the fee")
    team.home.commit({"src/private.txt": "draft\n"})
    refusal = team.home.fails("run", "--pr", "--no-wait", team.night.agent("ann", HONEST))
    assert "src/private.txt" in refusal
    assert "git push origin main" in refusal
    assert team.night.starts("ann") == []


@pytest.mark.slow
def test_the_advice_for_a_base_that_has_diverged_works_after_an_import(on_gitea):
    team = on_gitea
    team.home.commit({"SPEC.md": "# Spec\n"})
    team.label("Cap the fee")
    team.push("main", {"src/later.txt": "later\n"})
    refusal = team.home.fails("run", "--pr", "--no-wait", team.night.agent("ann", HONEST))
    team.home.shell(commands_in(refusal)[0])
    team.run()
    assert team.code_in("T001") == ["src/T001.txt"]


@pytest.mark.slow
def test_a_pull_request_claims_no_verdict_for_code_that_was_amended_since(on_gitea):
    team = on_gitea
    team.label("Cap the fee")
    team.night.run(team.night.agent("a", HONEST), team.night.reviewer("r", answers()), "--no-land")
    worktree = Folder(team.home.path.parent / "shop.worktrees/T001")
    worktree.write({"src/T001.txt": "other\n"})
    worktree.git("commit", "-qa", "--amend", "--no-edit")

    team.sync()

    assert "No second agent has reviewed this." in team.request("T001").proposal.body


@pytest.mark.slow
def test_work_held_for_ci_outlasts_its_machine_although_no_commit_there_has_it(on_gitea):
    team, path = on_gitea, ".github/workflows/x.yml"
    team.home.configure(claims={"remote": "origin"}, allowedTopLevel=["src", ".github"])
    team.home.commit()
    team.home.git("push", "-q", "origin", "main")
    team.label("Change it")
    team.run(f"mkdir -p .github/workflows; echo 'on: push' > {path}; {HONEST}", code=3)

    other = team.clone()
    assert "+on: push" in other.ok("review", "T1")
    assert other.git("log", "--all", "--format=%h", "--", path) == ""
    other.ok("reject", "T1", "--keep-code", "--why", "Hand it over here")
    assert team.run(DONE, clone=other, name="bob", code=3)["T001"]["outcome"] == "held"
    assert team.site.requests() == []
    other.ok("approve", "T1", typed="y\ny\n")
    team.sync(clone=other)
    assert team.code_in("T001") == [path, "src/T001.txt"]


@pytest.mark.slow
def test_secrets_that_were_typed_into_a_task_do_not_reach_the_remote(on_gitea, monkeypatch):
    team, value = on_gitea, "Wd3Gk9Sx5" + "Bn2Qh8Fy6Tc"
    team.home.ok("task", "add", "Document the keys", "--notes", "KEYS")
    team.home.write({"TASKS.md": team.home.read("TASKS.md").replace("KEYS", f"Use {value}")})
    monkeypatch.setenv("DEPLOY_TOKEN", value)

    team.run(code=3)

    other = team.clone()
    other.git("fetch", "-q", "origin", "+refs/*:refs/all/*")
    everything = other.git("log", "--all", "--patch", "--format=%B")
    assert "Document the keys" in everything and value not in everything


@pytest.mark.slow
def test_a_dropped_tasks_pull_request_is_named_only_while_it_is_open(on_gitea):
    team = on_gitea
    team.label("Cap the fee")
    team.run()
    team.home.ok("task", "drop", "T1")
    assert "so close" in team.home.ok("pr")
    team.site.close(team.request("T001").number)
    team.site.settle()
    assert "so close" not in team.home.ok("pr")
