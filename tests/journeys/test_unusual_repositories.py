"""Repositories as they are in the field."""

import os
import sys

import pytest
from projects import PYTHON
from support import RELAY, Folder, posix_only, without_root_powers

pytestmark = posix_only
BLOCK = "#!/bin/sh\necho 'lint says no' >&2\nexit 1\n"


def assert_not_done_and_repeatable(folder, mend):
    assert folder.status() == "claimed"
    assert "T001" not in folder.read("LOG.md")
    mend()
    folder.finish()
    assert folder.read("LOG.md").count("task=T001 done") == 1
    assert folder.dirty == []


@pytest.mark.parametrize("hooks", [".git/hooks", ".husky"])
def test_the_users_hooks_run_and_can_block(begun, hooks):
    begun.git("config", "core.hooksPath", hooks)
    begun.write({f"{hooks}/pre-commit": BLOCK})

    result = begun.done("--json").json

    assert result["status"] == "uncommitted"
    assert "lint says no" in result["message"]
    assert begun.read(f"{hooks}/pre-commit") == BLOCK
    assert_not_done_and_repeatable(begun, (begun / hooks / "pre-commit").unlink)


def test_what_a_formatter_hook_writes_is_what_gets_tested(shop):
    shop.write(PYTHON.solution)
    shop.write(
        {
            ".git/hooks/pre-commit": "#!/bin/sh\nsed -i.bak s/500/400/ src/fee.py; rm src/*.bak; git add src\n"
        }
    )
    assert "400 == 500" in shop.done().text

    shop.write(PYTHON.solution)
    shop.write(
        {
            ".git/hooks/pre-commit": "#!/bin/sh\ngrep -q neat src/fee.py || { echo '# neat' >> src/fee.py; exit 1; }\n"
        }
    )
    shop.finish()
    assert "# neat" in shop.git("show", "HEAD:src/fee.py")


def test_a_hook_that_always_rewrites_never_gets_untested_code_committed(begun):
    begun.write({".git/hooks/pre-commit": "#!/bin/sh\necho '#' >> src/one.py; git add src\n"})
    head = begun.head

    assert begun.done("--json").json["status"] == "uncommitted"
    assert (begun.head, begun.status()) == (head, "claimed")


@pytest.mark.parametrize(("signer", "cause"), [("exit 2", "signing"), ("sleep 60", "passphrase")])
def test_signing_that_fails_or_waits_gives_no_unsigned_commit(begun, monkeypatch, signer, cause):
    begun.write({".git/signer": f"#!/bin/sh\n{signer}\n"})
    begun.git("config", "commit.gpgSign", "true")
    begun.git("config", "gpg.program", begun / ".git/signer")
    with monkeypatch.context() as patch:
        patch.setenv("RELAY_COMMIT_TIMEOUT", "1")
        result = begun.done("--json").json

    assert result["status"] == "uncommitted"
    assert cause in result["message"]
    assert_not_done_and_repeatable(begun, lambda: begun.git("config", "commit.gpgSign", "false"))


def test_gits_own_lock_stops_only_the_commit(begun):
    begun.write({".git/index.lock": ""})
    for command in (("session", "start"), ("claim", "T1", "--resume"), ("note", "Hi"), ("verify",)):
        begun.ok(*command)

    assert "index.lock" in begun.done().text
    assert_not_done_and_repeatable(begun, (begun / ".git/index.lock").unlink)


def test_a_read_only_git_folder_stops_only_the_commit(begun):
    limited = without_root_powers()
    begun.run("chmod", "-R", "a-w", ".git")
    for command in (
        ("session", "start"),
        ("claim", "T1", "--resume"),
        ("note", "Hi"),
        ("verify", "--gate"),
    ):
        begun.run(*limited, RELAY, *command)

    refusal = begun.run(
        *limited, RELAY, "session", "end", "--done", "T1", "--summary", "x", check=False
    )

    assert "read-only" in refusal.err
    assert "relay_session_end" in refusal.err
    assert_not_done_and_repeatable(begun, lambda: begun.run("chmod", "-R", "u+w", ".git"))


def test_run_from_a_hook_the_tests_see_no_repository_variables(shop, monkeypatch):
    check = "import os\n\ndef test_env():\n    assert not {'GIT_DIR', 'GIT_INDEX_FILE'} & set(os.environ)\n"
    shop.write({**PYTHON.solution, "tests/test_env.py": check})
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")

    assert "4 passed" in shop.finish()
    assert shop.dirty == []


def test_a_hook_can_run_verify_while_relay_commits(begun):
    begun.write({".git/hooks/pre-commit": "#!/bin/sh\nexec ./verify --fast\n"})

    begun.finish()
    assert begun.status() == "done"


def test_odd_paths_are_paths(tmp_path):
    folder = Folder(tmp_path / '-商 店\'s "x"')
    folder.path.mkdir()
    PYTHON.start(folder)
    odd = {
        "src/-rf",
        "src/a b.py",
        "src/数据.txt",
        'src/"q"*.txt',
        "src/new\nline",
        "tests/test_a b.py",
    }
    folder.write({**PYTHON.solution, **dict.fromkeys(odd, "")})

    folder.finish()

    assert odd <= folder.committed()
    assert folder.dirty == []


def test_dubious_ownership_shows_gits_remedy(begun, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")

    assert "safe.directory" in begun.done().text


def test_a_project_in_a_monorepo_commits_only_its_own_folder(repo):
    repo.commit({f"services/shop/{name}": text for name, text in PYTHON.files.items()})
    inner = Folder(repo / "services/shop")
    inner.ok("onboard")
    inner.ok("task", "add", "Cap", "--acceptance", "test:tests/test_cap.py")
    Folder(inner / "src").ok("claim")
    repo.write({"README.md": "Changed elsewhere", "other.txt": "staged"})
    repo.git("add", "other.txt")
    inner.write(PYTHON.solution)
    inner.append("tests/test_fee.py", "# Runs the inherited tests\n")

    inner.finish()

    assert all(path.startswith("services/shop/") for path in repo.committed())
    assert repo.dirty == [" M README.md", "A  other.txt"]


def test_a_project_in_a_submodule(project, tmp_path):
    outer = Folder(tmp_path / "outer")
    outer.path.mkdir()
    outer.git("init", "-q")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.path, "lib")
    inner = Folder(outer / "lib")
    inner.ok("task", "add", "One")

    inner.finish()

    assert inner.committed() == {"TASKS.md", "LOG.md"}


def test_detached_head(begun):
    begun.git("checkout", "-q", "--detach")

    assert "Detached HEAD" in begun.ok("session", "start")
    begun.finish()
    assert "src/one.py" in begun.committed()


def test_no_commit_yet(folder):
    folder.git("init", "-q")
    folder.ok("onboard", "--no-commit")
    folder.ok("task", "add", "One")
    folder.ok("claim")
    folder.write({"src/one.py": ""})

    folder.finish()

    assert {"src/one.py", "verify", "TASKS.md"} <= folder.committed()


def test_a_merge_under_way_is_refused(begun):
    begun.write({".git/MERGE_HEAD": begun.head})

    assert "merge is under way" in begun.done().text


@pytest.mark.parametrize("has_git", [True, False])
def test_without_a_repository_or_without_git_the_files_still_work(folder, monkeypatch, has_git):
    if not has_git:
        folder.git("init", "-q")
        monkeypatch.setenv("PATH", os.path.dirname(sys.executable))  # noqa: PTH120
    folder.write(PYTHON.files)
    assert "Nothing was committed" in folder.ok("onboard")
    folder.ok("task", "add", "Cap", "--acceptance", "test:tests/test_cap.py")
    folder.ok("session", "start")
    folder.ok("claim")
    assert folder.done().code == 1
    folder.write(PYTHON.solution)

    said = folder.finish()

    assert ("not a git repository" if has_git else "git is not installed") in said
    assert folder.status() == "done"
    assert folder.check("R5")["result"] == "skip"


@pytest.mark.parametrize("encoding", ["gbk", "cp1252", "ascii"])
def test_piped_output_survives_any_locale(project, encoding):
    env = {**os.environ, "PYTHONIOENCODING": encoding}

    assert "导出 🚀" in project.run(RELAY, "task", "add", "导出 🚀", env=env).out
    assert "导出 🚀" in project.read("TASKS.md")
