import json

import pytest
from projects import GO, JEST, NODE, PYTHON, RUST, VITEST
from support import SAMPLES, TOKEN, Folder, need, posix_only

HAND_WRITTEN = {
    "AGENTS.md": "# Rules\nTODO: be kind",
    "CLAUDE.md": "\ufeffUse tabs.\r\nAlways.\r\n",
    "SPEC.md": "规格".encode("gbk"),
    "START.md": "Ship next week",
    "LOG.md": "## Monday\nWe talked",
    ".gitignore": "out/",
    "docs/guide.md": "No front matter",
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.mark.parametrize("tracked", [True, False])
def test_every_byte_survives_and_a_second_run_changes_nothing(repo, tracked):
    repo.commit(HAND_WRITTEN) if tracked else repo.write(HAND_WRITTEN)

    backups = repo.json("onboard")["backups"]

    for name, content in HAND_WRITTEN.items():
        assert as_bytes(content).removeprefix(b"\xef\xbb\xbf") in (repo / name).read_bytes()
    assert {one.partition(".relay-bak-")[0]: repo.read(one) for one in backups} == {
        name: HAND_WRITTEN[name] for name in ("AGENTS.md", "CLAUDE.md", ".gitignore")
    }
    assert not any("relay-bak" in line for line in repo.dirty)
    repo.run("./verify")
    repo.clone("fresh").ok("verify")
    before = repo.contents(), repo.head
    assert "already set up" in repo.ok("onboard")
    assert (repo.contents(), repo.head) == before


def test_none_of_the_users_changes_enters_the_commit(repo):
    repo.commit({".gitignore": "a\n", "AGENTS.md": "old\n", "dirty.txt": "1"})
    repo.write({".gitignore": "a\nstaged\n", "staged.txt": "s"})
    repo.git("add", "-A")
    repo.write({"AGENTS.md": "old\nunstaged\n", "dirty.txt": "2", "new.txt": "n", ".env": TOKEN})

    repo.ok("onboard")

    assert not {"staged.txt", "dirty.txt", "new.txt", ".env"} & repo.committed()
    assert "staged" not in repo.git("show", "HEAD:.gitignore", "HEAD:AGENTS.md")
    assert repo.dirty == [
        "M  .gitignore",
        " M AGENTS.md",
        " M dirty.txt",
        "A  staged.txt",
        "?? new.txt",
    ]
    assert repo.git("diff", "--cached", "--numstat", ".gitignore") == "1\t0\t.gitignore"


def test_a_dry_run_writes_nothing_and_no_commit_commits_nothing(repo):
    before, head = repo.contents(skip=(".git/",)), repo.head

    assert "Would create" in repo.ok("onboard", "--dry-run")
    assert repo.contents(skip=(".git/",)) == before
    repo.ok("onboard", "--no-commit", "--no-workflow")
    assert repo.head == head
    assert not (repo / ".github").exists()


@posix_only
@pytest.mark.parametrize(("link", "real"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
@pytest.mark.parametrize("as_text", [False, True])
def test_linked_entry_files_stay_links(repo, link, real, as_text):
    repo.write({real: "Use tabs.\n"})
    repo.write({link: real}) if as_text else (repo / link).symlink_to(real)
    repo.commit()

    said = repo.ok("onboard")

    assert repo.read(link) == real if as_text else (repo / link).is_symlink()
    assert "relay session start" in repo.read(real)
    assert "Use tabs." in repo.read(real)
    assert "@AGENTS.md" not in repo.read(real)
    assert "CLAUDE.md is the same file as AGENTS.md" in said
    assert repo.dirty == []
    repo.ok("verify")


@posix_only
def test_links_that_lead_outside_or_nowhere_are_skipped(repo, tmp_path):
    (tmp_path / "outside.md").write_text("theirs")
    (repo / "CLAUDE.md").symlink_to(tmp_path / "outside.md")
    (repo / "GEMINI.md").symlink_to("gone.md")

    said = repo.ok("onboard")

    assert (tmp_path / "outside.md").read_text() == "theirs"
    assert not (repo / "gone.md").exists()
    assert "outside the project" in said
    assert "leads nowhere" in said
    repo.ok("verify")


@pytest.mark.parametrize("name", ["agents.md", "tasks.md"])
def test_a_name_in_another_case_is_refused_before_any_write(repo, name):
    repo.commit({name: "mine"})
    if (repo / name.upper()).exists():
        pytest.skip("this file system ignores case")
    before = repo.contents()

    assert f"git mv {name}" in repo.fails("onboard")
    assert repo.contents() == before


@pytest.mark.parametrize("name", ["verify", "verify/run.sh"])
def test_the_users_own_verify_is_left_alone(repo, name):
    repo.commit({name: "mine"})

    assert "`verify` already exists" in repo.ok("onboard")
    assert repo.read(name) == "mine"
    repo.ok("verify")


def test_autocrlf_gives_the_same_results(project):
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two")
    project.commit()
    clone = project.clone("windows", "--config", "core.autocrlf=true")
    assert "\r\n" in clone.read("AGENTS.md")

    clone.run("./verify")
    clone.ok("sync", "--check")
    clone.ok("onboard")
    clone.finish()

    assert clone.dirty == []
    assert "\n" not in (clone.read("TASKS.md") + clone.read("LOG.md")).replace("\r\n", "")
    assert clone.git("show", "--numstat", "--format=", "--", "TASKS.md") == "1\t1\tTASKS.md"


def test_relays_part_of_a_long_agents_file_comes_first(repo):
    repo.commit({"AGENTS.md": "A rule.\n" * 5000})

    assert "32,768" in repo.ok("onboard")
    assert repo.read("AGENTS.md").index("relay session end") < 2500
    assert "32,768" in repo.check("R1")["detail"]
    repo.ok("verify")


@pytest.mark.parametrize(("sample", "count"), [("nested-tasks.md", 6), ("table-tasks.md", 0)])
def test_a_hand_written_task_file_is_kept(repo, sample, count):
    text = (SAMPLES / "handwritten" / sample).read_text("utf-8")
    repo.commit({"TASKS.md": text})

    assert f"would adopt {count} items" in repo.ok("onboard")
    repo.ok("verify")
    repo.ok("task", "add", "New")
    assert repo.read("TASKS.md").startswith(text)


def test_tasks_that_were_done_before_need_no_receipt(repo):
    repo.commit({"TASKS.md": "- [x] T001 Old\n- [ ] T002 One\n- [ ] T002 Twin\n"})

    assert "R13 is set to warn" in repo.ok("onboard")
    assert repo.check("R10")["result"] == "pass"
    repo.ok("verify")


@pytest.mark.parametrize(
    ("sample", "runner", "listed"),
    [
        (PYTHON, "pytest", "3 tests"),
        (NODE, "node", "2 test files"),
        (JEST, "jest", "2 test files"),
        (VITEST, "vitest", "2 test files"),
        (GO, "go", "3 tests"),
        (RUST, "cargo", "3 tests"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.slow
def test_each_runner_is_detected_and_lists_its_tests(folder, sample, runner, listed):
    (suite,) = sample.start(folder, claim=False).json("onboard")["suites"]

    assert (suite["runner"], suite["tests"], suite["problem"]) == (runner, listed, "")


def test_a_wrong_runner_shows_at_onboarding(repo):
    assert "`nosuch` is not installed" in repo.ok("onboard", "--test-command", "nosuch test")


def test_accepted_failures_make_the_gate_usable_and_are_reported_once_mended(repo):
    repo.commit(PYTHON.files)

    repo.ok("onboard", "--accept-failures")

    known = json.loads(repo.read(".relay/manifest.json"))["gate"]["knownFailures"]
    assert known == ["tests/test_cap.py::test_cap"]
    repo.append("src/fee.py", "# A comment\n")
    assert f"tolerated: {known[0]}" in repo.ok("session", "end", "--summary", "Comment")
    repo.write(PYTHON.solution)
    assert "Known failures now pass" in repo.ok("session", "end", "--summary", "Cap")


def test_a_relay_mcp_repository_works_unconverted(legacy):
    need("node")
    briefing = legacy.ok("session", "start")
    assert "上限定为 500 分" in briefing
    assert "短信网关要求企业资质" in briefing
    assert [task["id"] for task in legacy.json("task", "list", "--ready")["tasks"]] == [
        "T003",
        "T005",
        "T004",
    ]
    legacy.ok("verify")

    assert "took over from codex" in legacy.ok("claim", "T3")
    assert legacy.done(task="T3").code == 1
    legacy.edit("src/fee.js", "Math.max(0, daysLate) * 20", "Math.min(500, daysLate * 20)")
    legacy.finish(
        "--dead-end", "浮点数", "--next", "打印", "--next-acceptance", "能打印", task="T3"
    )

    assert "task=T003 完成\n- 摘要: Finish T3\n- Gate: 2 passed" in legacy.read("LOG.md")
    assert "- 负结果: 浮点数\n" in legacy.read("LOG.md")
    assert "- [ ] T006 打印\n  验收: 能打印\n\n## 已完成\n- [x] T003" in legacy.read("TASKS.md")
    assert legacy.committed() == {"LOG.md", "TASKS.md", "src/fee.js"}


def test_onboarding_a_relay_mcp_repository_upgrades_its_scripts(legacy):
    manifest = legacy.read(".relay/manifest.json")

    legacy.ok("onboard")

    assert legacy.read(".relay/manifest.json") == manifest
    assert "金额一律用整数" in legacy.read("AGENTS.md")
    assert "多个智能体" in legacy.read("AGENTS.md")
    legacy.run("./verify")


def test_what_relay_mcp_finished_before_it_wrote_receipts_is_not_flagged(repo):
    def entry(task):
        return f"\n## 2026-01-02 10:00 | model=m | task={task} 完成\n- 摘要: 好了\n"

    manifest = '{"version": 1, "onboardedAt": "2026-01-01T00:00:00.000Z"}'
    tasks = "- [x] T001 打地基  (2026-01-02)\n"
    repo.commit({".relay/manifest.json": manifest, "TASKS.md": tasks, "LOG.md": entry("T001")})
    assert repo.check("R10")["result"] == "pass"
    repo.ok("onboard")
    assert repo.check("R10")["result"] == "pass"

    repo.append("TASKS.md", "- [x] T002 砌墙  (2026-01-02)\n")
    repo.write({"LOG.md": entry("T002") + entry("T001")})
    repo.ok("onboard")

    assert repo.check("R10")["detail"].count("ticked without evidence") == 1
    assert "T002" in repo.check("R10")["detail"]


def test_a_suite_that_names_no_tests_says_why_a_queued_test_may_not_stay_red(repo):
    repo.commit({"tests/cap.sh": "exit 1\n"})
    assert "names no tests" in repo.ok("onboard", "--test-command", "sh tests/cap.sh")
    repo.ok("task", "add", "One")
    repo.ok("task", "add", "Cap", "--acceptance", "test:tests/cap.sh")
    repo.commit()
    assert "skipped the gate" not in repo.ok("session", "start")
    repo.ok("claim", "T1")
    repo.write({"src/one.py": ""})

    assert "names no tests, so none may stay red" in repo.done().text


def test_a_dry_run_counts_no_helpers_as_test_files(repo):
    repo.write({"tests/test_a.py": "def test_it(): pass\n", "tests/__init__.py": ""})

    assert repo.json("onboard", "--dry-run")["suites"][0]["tests"] == "1 test file"


def test_a_dry_run_counts_no_tests_of_dependencies(repo):
    test = "def test_it(): pass\n"
    repo.write({"tests/test_a.py": test, ".venv/lib/other/tests/test_b.py": test})

    assert repo.json("onboard", "--dry-run")["suites"][0]["tests"] == "1 test file"


@posix_only
def test_an_executable_file_that_onboard_edits_stays_executable(repo):
    repo.commit({".gitignore": "#!\n"})
    repo.ok("onboard")
    assert ".gitignore" in repo.committed() and repo.dirty == []


def test_onboarding_a_nested_repository_leaves_the_outer_project_alone(project):
    inner = Folder(project / "src/inner")
    inner.write({"a.py": ""})
    inner.git("init", "-q")

    assert inner.json("onboard")["root"] == str(inner.path)
