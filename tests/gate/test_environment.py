"""The gate's tests get one environment, and no more help than the project's own command gives."""

import shlex
import sys

import pytest
from scripted_agents import DONE, WORK, Night, outcomes
from support import posix_only

pytestmark = posix_only

NEEDS_A_DATABASE = {
    "db.py": "def store():\n    return 'saved'\n",
    "tests/test_plain.py": "def test_plain():\n    assert 1\n",
    "tests/test_db.py": "import os\n\nimport pytest\n\nfrom db import store\n\n\n"
    "@pytest.mark.skipif('DATABASE_URL' not in os.environ, reason='no database')\n"
    "def test_store():\n    assert store() == 'saved'\n",
}
# About all that Codex passes on to an MCP server.
BARE = 'env -i HOME="$HOME" PATH="$PATH" RELAY_SESSION="$RELAY_SESSION" RELAY_MODEL="$RELAY_MODEL"'


@pytest.fixture
def with_database(repo, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "sqlite://")
    repo.commit(NEEDS_A_DATABASE)
    repo.ok("onboard")
    repo.ok("task", "add", "One", "--proof", "optional")
    repo.commit(message="Queue")
    return repo


@pytest.mark.slow
def test_in_a_run_the_tests_get_the_runners_variables_whoever_hands_over(with_database):
    night = Night.beside(with_database)
    breaks = f'sed -i.bak s/saved/lost/ db.py; rm db.py.bak; {BARE} {DONE} > "$HERE/answer"'
    mends = f"git checkout db.py; echo 'LIMIT = 5' >> db.py; {BARE} {DONE}"

    report = night.run(night.agent("a", breaks, mends))

    answer = (night.folder / "answer").read_text()
    assert answer.startswith("Red") and "test_store" in answer
    assert outcomes(report) == {"T001": ("landed", "a", 2)}


def test_a_caller_who_lacks_a_variable_is_told_which(with_database, monkeypatch):
    with_database.ok("claim", "T1")
    with_database.edit("db.py", "saved", "lost")
    monkeypatch.delenv("DATABASE_URL")

    held = with_database.done()

    assert held.code == 3 and "The caller lacks DATABASE_URL" in held.text


def test_in_a_new_clone_a_variable_that_the_coding_tool_withholds_is_noticed(with_database):
    clone = with_database.clone("teammate")

    def through_the_tool(*words):
        tool = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
        bare = ["env", "-u", "DATABASE_URL", "relay", *words]
        return clone.run(sys.executable, "-c", tool, "sh", "-c", shlex.join(bare), check=False)

    through_the_tool("claim", "T1")
    clone.edit("db.py", "saved", "lost")

    held = through_the_tool("session", "end", "--done", "T1", "--summary", "One")

    assert held.code == 3 and "The caller lacks DATABASE_URL" in held.text
    assert "env_vars" in held.text


def test_a_result_is_reused_only_in_the_environment_that_gave_it(project, monkeypatch):
    night = Night.start(project, suite='echo run >> "{counter}"; test "$MODE" = kind')
    project.ok("claim", "T1")
    project.write({"src/one.py": "x = 1\n"})
    monkeypatch.setenv("MODE", "kind")
    project.ok("verify", "--gate")
    runs = night.suite_runs
    project.ok("verify", "--gate")
    assert night.suite_runs == runs

    monkeypatch.setenv("MODE", "strict")

    assert project.done().code == 1


def test_a_result_is_not_reused_once_the_env_file_has_changed(project):
    Night.start(project, suite="grep -q kind .env")
    project.commit({".gitignore": ".env\n"})
    project.ok("claim", "T1")
    project.write({"src/one.py": "x = 1\n", ".env": "MODE=kind\n"})
    project.ok("verify", "--gate")

    project.write({".env": "MODE=strict\n"})

    assert project.done().code == 1


def test_a_test_that_fails_under_plain_pytest_fails_in_the_gate(folder):
    folder.ok("init", "--preset", "python")
    folder.ok("task", "add", "Command line", "--acceptance", "test:tests/test_cli.py")
    folder.ok("claim", "T1")
    test = "import subprocess\nimport sys\n\n\ndef test_cli():\n    subprocess.check_call([sys.executable, '-m', 'shop'])\n"
    folder.write({"src/shop/__main__.py": "print('hello')\n", "tests/test_cli.py": test})

    assert folder.run("pytest", check=False).code == 1
    assert "test_cli" in folder.fails("session", "end", "--done", "T1", "--summary", "Try")


@pytest.mark.slow
def test_an_agent_and_its_tests_have_the_same_ports(project):
    night = Night.start(project, suite='echo $RELAY_PORT >> "{counter}"')
    night.run(night.agent("a", f'echo $RELAY_PORT > "$HERE/port"; {WORK}; {DONE}'))
    port = int((night.folder / "port").read_text())
    assert str(port) in (night.folder / "suite-runs").read_text().split()


def test_onboard_and_doctor_say_that_the_test_program_is_missing(repo):
    repo.commit({"spec/fee.txt": "1\n"})

    said = repo.relay("onboard", "--test-command", "no-such-runner spec").text

    for text in (said, repo.relay("doctor").text):
        assert "no-such-runner" in text and "not installed" in text


def test_doctor_does_not_say_that_tests_pass_which_it_has_not_run(shop):
    for flags in ((), ("--list-tests",)):
        assert "tests pass" not in shop.ok("doctor", *flags)
