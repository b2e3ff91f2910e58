"""R2 and R3 leave a project's ordinary files alone, and `relay allow` settles the rest."""

import re
import shlex

import pytest
from support import posix_only


@pytest.mark.parametrize(
    ("had", "added", "result"),
    [
        (["main.c", "lib/x.c"], ["util.c", "util.h", "boot.S", "test/a.c"], "pass"),
        (["index.js"], ["index.test.mjs", "index.d.ts"], "pass"),
        (["go.mod", "cmd/a/main.go"], ["doc.go"], "pass"),
        (["src/a.py", "INSTALL.rst"], ["CHANGES.md", "INSTALL.md"], "pass"),
        (["src/a.py"], ["alembic.ini", "biome.json", ".flake8", "worker/jobs.py"], "pass"),
        (["main.c"], ["output.log"], "error"),
        (["src/a.py"], ["output.json"], "error"),
        (["src/a.py"], ["tmp/try.py"], "error"),
        (["src/a.py"], ["notes/monday.txt"], "error"),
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
