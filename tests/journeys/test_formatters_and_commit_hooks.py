"""A project's own formatters, linters and hooks stay green with relay in it."""

import json
import re
import shlex

import pytest
from support import TOOLS, need, posix_only

from relay.documents.commit_message import CommitMessage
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


@pytest.mark.parametrize(
    "files",
    [
        {".prettierrc": "{}\n", "setup.py": ""},
        {".prettierignore": "dist", "MANIFEST.in": "include a\r\n", **HAND_WRITTEN},
        {".markdownlint.json": "{}\n", "TASKS.md": "# Ours", "LOG.md": "# Log\r\n"},
        {"AGENTS.md": "\n\nSpaced\n\n", "CLAUDE.md": "\r\n", "GEMINI.md": "No line end"},
    ],
)
def test_eject_leaves_the_project_as_it_was(repo, files):
    repo.commit(files)
    before = repo.contents()
    repo.ok("onboard")
    assert repo.dirty == []

    repo.ok("eject", "--all")

    assert repo.contents() == before


@pytest.mark.slow
def test_every_commit_passes_commitlint_without_a_hook_to_ask(repo):
    need("commitlint")
    preset = TOOLS / "@commitlint" / "config-conventional" / "lib" / "index.js"
    repo.commit({".commitlintrc.json": json.dumps({"extends": [str(preset)]}), "tool.py": ""})
    base = repo.head
    repo.ok("onboard")
    repo.ok("restructure", "--confirm")
    repo.ok("task", "add", "Two")
    for number, summary in enumerate(["API Added.", "Fix: It", "x" * 150, "修复", MARKUP, "..."]):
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


@pytest.mark.parametrize(
    ("summary", "header"),
    [
        ("Add the importer.", "chore: add the importer"),
        ("feat(api)!: Drop v1", "feat(api)!: drop v1"),
        ("README: mend a link", "chore: `README`: mend a link"),
        ("Parser: read " + "more " * 20, "chore: parser: read more more more more…"),
    ],
)
def test_a_conventional_subject_keeps_the_authors_type_and_names(summary, header):
    message = CommitMessage(words=summary, trailers={"Gate": "passed"}).conventional(42)

    assert message.startswith(f"{header}\n\n")
    assert message.endswith("\n\nRelay-Gate: passed\n")
    assert message.count("more") >= summary.count("more")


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


@pytest.mark.parametrize(
    ("had", "added", "result"),
    [
        (["main.c", "lib/x.c"], ["util.c", "util.h", "boot.S", "test/a.c"], "pass"),
        (["index.js"], ["index.test.mjs", "index.d.ts"], "pass"),
        (["go.mod", "cmd/a/main.go"], ["doc.go"], "pass"),
        (["src/a.py", "INSTALL.rst"], ["CHANGES.md", "INSTALL.md"], "pass"),
        (["main.c"], ["output.log"], "error"),
        (["src/a.py", "setup.py", "eslint.config.js"], ["scratch.py"], "error"),
    ],
)
def test_r2_knows_ordinary_work_from_a_stray_file(repo, had, added, result):
    repo.commit(dict.fromkeys(had, ""))
    repo.ok("onboard", "--test-command", "git version")

    repo.write(dict.fromkeys(added, ""))

    assert repo.check("R2", "--fast")["result"] == result


def test_a_changelog_under_docs_needs_no_front_matter(project):
    project.write({"docs/changes.md": "# Changes\n"})

    assert project.check("R3", "--fast")["result"] == "pass"


@posix_only
@pytest.mark.slow
def test_each_finding_is_settled_by_its_command_and_nothing_is_held(begun):
    names = ["examples/a.txt", "-it's $HOME.txt", "two\nlines", "docs/[id] a.md", "docs/sub/b.md"]
    begun.write({**dict.fromkeys(names, "Text\n"), "docs/bad.md": "---\ntitle: [\n---\n"})
    base = begun.head

    commands = re.findall(r"`(relay allow [^`]+)`", begun.done("--json").json["fix"])

    assert len(commands) == 6
    for command in commands:
        begun.ok(*shlex.split(command)[1:])
    begun.finish()
    begun.clone("ci").ok("verify", "--gate", "--strict", "--base", base)
    begun.write({"docs/other/b.md": "Text\n"})
    assert begun.check("R3", "--fast")["result"] == "error"


def test_allow_refuses_what_no_rule_finds_and_a_pattern_is_still_held(begun):
    assert "neither" in begun.fails("allow", "src/one.py")
    assert "already" in begun.ok("allow", "src")

    begun.configure(commit=False, docsIgnore=["/*.md"])

    assert begun.done().code == 3


def test_a_formatter_may_renumber_lists_and_change_bullets_in_an_entry_file(repo):
    repo.commit({"tool.py": ""})
    repo.ok("onboard")
    repo.edit("AGENTS.md", "\n2. ", "\n1. ")
    repo.edit("AGENTS.md", "\n- ", "\n* ")

    assert repo.check("R1")["result"] == "pass"
