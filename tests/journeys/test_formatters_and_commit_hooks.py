"""A project's own formatters, linters and hooks stay green with relay in it."""

import json
import re

import pytest
from support import TOOLS, need, posix_only

from relay.documents.tasks import TaskList

ACCEPTANCE = "test:src/__tests__/a.test.js"
MARKUP = "Handle *stars*,  __init__ and <b> at https://example.com " + "and so on " * 12 + "\n* too"
HAND_WRITTEN = {
    "AGENTS.md": "# Rules\n\n## Start\n\n- Be kind.\n",
    "CLAUDE.md": "# Claude\n\nUse tabs.\n",
}
WANTS_A_TYPE = "head -1 \"$1\" | grep -Eq '^[a-z]+: .{1,44}$' || { echo 'no type'; exit 1; }"
WANTS_A_TICKET = "grep -q '^SHOP-[0-9]' \"$1\" || { echo 'no ticket'; exit 1; }"


def live_in(project):
    """Make relay write each kind of text that it keeps, and leave a task claimed."""
    project.ok("task", "add", MARKUP, "--acceptance", ACCEPTANCE, "--notes", MARKUP)
    for title in ("Two", "Three"):
        project.ok("task", "add", title)
    project.ok("decide", "Use *this*", "--why", MARKUP)
    project.ok("claim", "T2")
    project.write({"src/two.txt": "2\n"})
    project.finish("--dead-end", MARKUP, task="T2")
    project.ok("archive", "--keep", "0")
    project.ok("claim", "T3")
    project.park("--risk", MARKUP)
    project.ok("claim", "T1")
    project.ok("sync")


def run_the_fix(project, fix):
    command = re.search(r"`(relay [^`]+)`", fix)[1]
    project.run("sh", "-c", command)


def subject(project, revision="HEAD"):
    return project.git("log", "-1", "--format=%s", revision)


@pytest.mark.slow
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_tools_with_no_settings_pass_and_get_no_ignore_file(repo, lang):
    need("prettier", "markdownlint", "markdownlint-cli2")
    folders = {f"a-folder-with-a-long-name-{number}/a.txt": "" for number in range(2)}
    repo.commit({**HAND_WRITTEN, **folders})
    repo.ok("onboard", "--lang", lang, "--test-command", "git version")

    live_in(repo)

    repo.run("prettier", "--check", ".")
    repo.run("markdownlint", "--dot", ".")
    repo.run("markdownlint-cli2", "**/*.md")
    assert not {".prettierignore", "MANIFEST.in"} & set(repo.contents())


@pytest.mark.slow
def test_tools_with_settings_of_their_own_pass(repo):
    need("prettier", "markdownlint-cli2")
    repo.commit(
        {
            **HAND_WRITTEN,
            ".prettierrc": "singleQuote: true\nuseTabs: true\nproseWrap: always\nprintWidth: 60\n",
            ".markdownlint.yaml": "MD013:\n  line_length: 60\n",
            "TASKS.md": "# Our tasks\n\nNone yet.\n",
            "LOG.md": "# Our log\n",
        }
    )
    repo.ok("onboard")

    live_in(repo)

    repo.run("prettier", "--check", ".")
    repo.run("markdownlint-cli2", "**/*.md")
    repo.edit("CLAUDE.md", "Use tabs.", "Use https://example.com")
    assert "MD034" in repo.run("markdownlint-cli2", "CLAUDE.md", check=False).text


@pytest.mark.slow
def test_a_formatter_that_arrives_later_changes_no_meaning(project):
    need("prettier")
    live_in(project)
    project.configure(pullRequests=True)
    project.git("switch", "-q", "-c", "side")
    project.ok("task", "add", MARKUP)
    before = project.json("task", "list"), project.read("LOG.md"), project.read("DECISIONS.md")
    entry_file = project.read("AGENTS.md")

    project.run("prettier", "--write", "--prose-wrap=always", "--print-width=50", "--use-tabs", ".")

    assert project.read("AGENTS.md") != entry_file
    after = project.json("task", "list"), project.read("LOG.md"), project.read("DECISIONS.md")
    assert after == before
    project.ok("verify")
    project.ok("sync", "--check")


@pytest.mark.parametrize("written_by", ["relay", "hand"])
def test_an_acceptance_survives_prettier_in_a_file_with_no_comments(project, written_by):
    need("prettier")
    tests = [ACCEPTANCE, "test:tests/_unit/test_a.py::test_b", "test:pkg/__init__.py"]
    project.write({"TASKS.md": "# Tasks\n\n"})
    for number, test in enumerate(tests, 1):
        if written_by == "relay":
            project.ok("task", "add", "Job", "--acceptance", test)
        else:
            project.append("TASKS.md", f"- [ ] T{number} Job\n  Acceptance: {test}\n")

    project.run("prettier", "--write", "TASKS.md")

    assert [task.acceptance for task in TaskList(project.read("TASKS.md"))] == tests


def test_a_task_appended_by_hand_draws_no_others_out_of_the_comments(begun):
    begun.append("TASKS.md", "- [ ] T002 By hand\n")

    begun.finish()

    inside, _, outside = begun.read("TASKS.md").partition("<!-- prettier-ignore-end -->\n")
    assert "- [x] T001" in inside
    assert outside == "- [ ] T002 By hand\n"


@pytest.mark.slow
def test_check_manifest_passes(repo):
    setup = "from setuptools import setup\nsetup(name='a', version='1', py_modules=['a'])\n"
    files = {"setup.py": setup, "a.py": "", "MANIFEST.in": "include SPEC.md", "SPEC.md": "Ours\n"}
    repo.commit({**files, ".github/workflows/ci.yml": "run: prettier --check .\n"})

    repo.ok("onboard")

    repo.run("check-manifest", "--no-build-isolation")
    assert repo.read("MANIFEST.in").count("SPEC.md") == 1


@pytest.mark.slow
def test_every_commit_passes_commitlint_without_a_hook_to_ask(repo):
    need("commitlint")
    preset = TOOLS / "@commitlint" / "config-conventional" / "lib" / "index.js"
    repo.commit({".commitlintrc.json": json.dumps({"extends": [str(preset)]}), "tool.py": ""})
    base = repo.head
    repo.ok("onboard")
    repo.ok("restructure", "--confirm")
    repo.ok("task", "add", "Two")
    for number, summary in enumerate(["API Added.", "Fix: It", "x" * 150, "修复", MARKUP, "?!"]):
        repo.write({"src/count.txt": str(number)})
        repo.ok("session", "end", "--maintenance", "--summary", summary)
    worktree = repo.worktree("T2")
    worktree.write({"src/two.txt": "2"})
    worktree.finish(task="T2")
    repo.ok("claim", "T1")
    repo.write({"src/one.txt": "1"})
    repo.park("--clean")
    repo.ok("land", "T2")
    parked = repo.git("for-each-ref", "--format=%(refname)", "refs/heads/relay/parked")

    repo.run("commitlint", "--strict", "--from", base)
    repo.run("commitlint", "--strict", input=repo.git("log", "-1", "--format=%B", parked))
    assert subject(repo) == "chore: land T002 from relay/T002"
    assert repo.git("log", "-1", "--format=%(trailers:key=Relay-Gate)").strip().endswith("passed")


@posix_only
@pytest.mark.parametrize(
    ("hook", "expected"), [(WANTS_A_TYPE, "chore: finish T001"), ("exit 0", "Finish T001")]
)
def test_a_hook_of_any_make_decides_the_wording(begun, hook, expected):
    begun.hook("commit-msg", hook)

    begun.finish()

    assert subject(begun) == expected


@posix_only
def test_a_rejected_message_gets_a_fix_that_works(repo):
    repo.hook("commit-msg", WANTS_A_TICKET)

    refusal = repo.json("onboard")
    assert "no ticket" in refusal["message"]
    run_the_fix(repo, refusal["fix"].replace("…", "SHOP-1 Adopt relay"))
    assert (subject(repo), repo.dirty) == ("SHOP-1 Adopt relay", [])

    repo.ok("task", "add", "One")
    repo.write({"src/one.txt": "1"})
    assert "--summary" in repo.done("--json").json["fix"]
    repo.ok("session", "end", "--done", "T1", "--summary", "SHOP-2 One")
    assert subject(repo) == "SHOP-2 One"


def test_a_formatter_may_renumber_lists_and_change_bullets_in_an_entry_file(repo):
    repo.commit({"tool.py": ""})
    repo.ok("onboard")
    repo.edit("AGENTS.md", "\n2. ", "\n1. ")
    repo.edit("AGENTS.md", "\n- ", "\n* ")

    assert repo.check("R1")["result"] == "pass"
