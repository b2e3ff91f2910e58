"""Test runs that misbehave, take long, or need the project's own environment."""

import json
import signal
import sys

import pytest
from projects import NODE, PYTHON
from support import Folder, need, posix_only, wait_until

from relay.workspace.process import is_alive

pytestmark = posix_only
COUNT = "echo run >> ../runs"


def with_suite(project, script, **suite):
    project.configure(gate={"suites": [{"command": ["sh", "-c", script], **suite}]})
    project.ok("task", "add", "One")
    project.ok("claim")
    project.write({"src/one.py": ""})
    return project


def test_a_command_that_never_ends_times_out_and_leaves_no_orphan(project):
    with_suite(project, "sleep 300 & echo $! > ../child; cat; wait", timeout=0.5)

    assert "timed out after 0.5 seconds" in project.done().text
    wait_until(lambda: not is_alive(int(project.read("../child"))), 5)


def test_a_child_that_keeps_the_output_open_does_not_hold_the_gate_up(project):
    with_suite(project, "sleep 300 & echo $! > ../child")

    assert "exit code only" in project.finish()
    wait_until(lambda: not is_alive(int(project.read("../child"))), 5)


def test_huge_binary_output_gives_a_few_lines_and_a_path(project):
    with_suite(project, "head -c 10000000 /dev/urandom; exit 1")

    said = project.done().text

    assert len(said) < 4000
    assert "Full output: " in said


def test_a_missing_runner_is_red(project):
    project.configure(gate={"suites": [{"command": ["nosuch"]}]})
    project.ok("task", "add", "One")

    assert "`nosuch` could not be started" in project.done().text


def test_a_green_verdict_is_reused_and_a_red_one_is_not(project):
    with_suite(project, f"{COUNT}; test -f ../mended")
    assert project.done().code == 1
    project.write({"../mended": ""})

    project.ok("verify", "--gate")
    project.finish()

    assert project.read("../runs") == "run\n" * 2


def test_files_that_the_tests_create_stay_out(project):
    with_suite(project, "date +%N > src/litter.txt; test -f ../mended")
    assert project.done().code == 1
    project.write({"../mended": ""})

    assert "src/litter.txt (created by the tests)" in project.finish()
    assert project.dirty == ["?? src/litter.txt"]


def test_a_file_that_changes_under_the_run_voids_it(project):
    with_suite(project, "echo more >> src/one.py")

    assert "void: src/one.py changed" in project.done().text


def test_a_killed_caller_attaches_to_the_same_run(project):
    with_suite(project, f"{COUNT}; touch src/litter.txt; until [ -f ../go ]; do sleep 0.05; done")
    end = ("session", "end", "--done", "T1", "--summary", "One")
    first = project.spawn(*end)
    wait_until((project / "src/litter.txt").exists)
    first.kill()
    first.communicate()

    second = project.spawn(*end)
    project.write({"../go": ""})

    assert "T001 is done" in second.communicate()[0]
    assert project.read("../runs") == "run\n"
    assert "src/litter.txt" not in project.committed()


def test_ctrl_c_cancels_the_tests(project):
    with_suite(project, "echo $$ > ../pid.new; mv ../pid.new ../pid; sleep 300")
    caller = project.spawn(
        *("session", "end", "--done", "T1", "--summary", "One"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((project / "../pid").exists)

    caller.send_signal(signal.SIGINT)

    assert "Traceback" not in caller.communicate()[0]
    wait_until(lambda: not is_alive(int(project.read("../pid"))), 5)


def test_a_flaky_test_is_retried_once_and_named(shop):
    flaky = "import os\n\ndef test_flaky():\n    assert os.path.isdir('../seen') or os.mkdir('../seen')\n"
    shop.write({**PYTHON.solution, "tests/test_flaky.py": flaky})

    assert "flaky: tests/test_flaky.py::test_flaky" in shop.finish()


def test_any_command_with_junit_xml_gives_named_tests(folder):
    line = f"PYTHONPATH=src {sys.executable} -m pytest -p no:cacheprovider --junitxml=out.xml"
    shop = PYTHON.start(
        folder, gate={"suites": [{"command": ["sh", "-c", line], "report": "out.xml"}]}
    )
    assert "tests/test_cap.py::test_cap" in shop.done().text
    shop.write(PYTHON.solution)

    assert "3 passed, 0 skipped | acceptance inherited" in shop.finish()


def test_a_report_left_by_an_earlier_run_counts_for_nothing(project):
    project.commit({"src/out.xml": '<testsuite><testcase name="old"/></testsuite>'})
    with_suite(project, "true", report="src/out.xml")

    assert "did not write src/out.xml" in project.done().text


def test_several_suites_in_one_repository(repo):
    need("node")
    repo.commit(
        {**PYTHON.files, **PYTHON.solution, **{f"web/{k}": v for k, v in NODE.files.items()}}
    )
    repo.ok("init", "--force", "--preset", "minimal")
    repo.ok("task", "add", "Cap", "--acceptance", "test:web/tests/cap.test.js::caps")
    assert "web/tests/cap.test.js::caps" in repo.done().text
    repo.write({f"web/{name}": text for name, text in NODE.solution.items()})

    assert "6 passed" in repo.finish()


def test_setup_and_links_prepare_a_scratch_checkout(project):
    project.append(".gitignore", "dist/\n")
    project.commit({"dist/app": ""})
    project.configure(gate={"isolate": True, "link": ["dist"], "setup": ["touch", "built"]})
    with_suite(project, "test -f dist/app && test -f built")

    project.finish()
    assert not (project / "built").exists()


def environment_of(folder, *names):
    paths = [
        path
        for name in names
        for path in (folder / name).rglob("*")
        if "__pycache__" not in path.parts
    ]
    return {
        path: (path.lstat().st_mtime_ns, path.is_symlink() and path.readlink())
        for path in paths
        if not path.is_dir() or path.is_symlink()
    }


DJANGO = {
    "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n"
    "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n",
    "settings.py": "from pathlib import Path\nSECRET_KEY = Path(__file__).with_name('.env').read_text()\n",
    "shop/__init__.py": "RATE = 20\n",
    "shop/tests.py": "from django.test import SimpleTestCase\nfrom shop import RATE\n\n"
    "class Fees(SimpleTestCase):\n    def test_rate(self):\n        self.assertEqual(RATE, 20)\n",
    ".gitignore": ".env\n",
    ".env": "not-so-secret",
}


@pytest.mark.slow
def test_django_with_an_ignored_env_file(repo):
    repo.commit(DJANGO)
    assert "python manage.py test" in repo.ok("onboard")
    repo.ok("task", "add", "One")
    repo.ok("claim")
    repo.edit("shop/__init__.py", "20", "25")
    repo.edit("shop/tests.py", "20", "25")
    assert "The inherited tests fail" in repo.done().text
    repo.git("checkout", "shop")
    repo.append("shop/tests.py", "\n    def test_more(self):\n        pass\n")
    repo.edit(
        "shop/tests.py",
        "    def test_rate",
        "    @__import__('unittest').skip('')\n    def test_rate",
    )
    assert "now skipped: shop/tests.py::Fees::test_rate" in repo.done().text
    repo.edit("shop/tests.py", "    @__import__('unittest').skip('')\n", "")

    assert "2 passed" in repo.finish()
    assert repo.read(".env") == "not-so-secret"


def test_a_pnpm_workspace_is_tested_against_the_snapshots_own_packages(repo):
    need("pnpm")
    app = {"name": "app", "type": "module", "scripts": {"test": "node --test"}}
    repo.write(
        {
            ".gitignore": "node_modules/\n",
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "package.json": json.dumps({"private": True, "scripts": {"test": "pnpm -r test"}}),
            "packages/fee/package.json": json.dumps(
                {"name": "@shop/fee", "type": "module", "main": "index.js"}
            ),
            "packages/fee/index.js": NODE.files["src/fee.js"],
            "packages/app/package.json": json.dumps(
                {**app, "dependencies": {"@shop/fee": "workspace:*"}}
            ),
            "packages/app/cap.test.js": NODE.files["tests/cap.test.js"].replace(
                "../src/fee.js", "@shop/fee"
            ),
        }
    )
    repo.run("pnpm", "install", "--offline", "--store-dir", "../store")
    repo.commit()
    repo.ok("onboard")
    repo.ok("task", "add", "Cap", "--acceptance", "test:packages/app/cap.test.js")
    repo.ok("claim")
    before = environment_of(repo, "node_modules", "packages/app/node_modules")
    repo.write({"packages/fee/index.js": NODE.solution["src/fee.js"]})

    assert "2000 !== 500" in repo.done("--exclude", "packages/fee").text
    repo.append("packages/app/cap.test.js", "// Runs the inherited tests\n")
    assert "1 passed, 0 skipped | acceptance inherited" in repo.finish()
    assert environment_of(repo, "node_modules", "packages/app/node_modules") == before


def test_a_uv_project_with_no_pytest_is_tested_against_the_snapshots_own_code(repo):
    files = {name.replace("src/", "lib/"): text for name, text in PYTHON.files.items()}
    repo.commit(files)
    repo.run("uv", "sync", "--offline", "--python", sys.executable)
    # What an editable install leaves, without the download that a build backend would need.
    (next(repo.path.glob(".venv/lib/*/site-packages")) / "_shop.pth").write_text(str(repo / "lib"))
    repo.commit()
    assert "3 tests" in repo.ok("onboard")
    repo.ok("task", "add", "Cap", "--acceptance", "test:tests/test_cap.py")
    repo.ok("claim")
    before = environment_of(repo, ".venv")
    repo.write({"lib/fee.py": PYTHON.solution["src/fee.py"]})

    assert "2000 == 500" in repo.done("--exclude", "lib").text
    repo.append("tests/test_fee.py", "# Runs the inherited tests\n")
    assert "3 passed" in repo.finish()
    assert environment_of(repo, ".venv") == before


def test_tests_that_use_uv_themselves_leave_the_projects_environment_alone(shop):
    shop.run("uv", "sync", "--offline", "--python", sys.executable)
    site = next(shop.path.glob(".venv/lib/*/site-packages"))
    Folder(site).write({"kept-1.dist-info/METADATA": "Name: kept\nVersion: 1\n", "kept.py": ""})
    Folder(site).write({"kept-1.dist-info/RECORD": "kept.py,,\nkept-1.dist-info/RECORD,,\n"})
    shop.write({"../other/pyproject.toml": shop.read("pyproject.toml")})
    sync = f"uv sync --offline --python {sys.executable} --directory {shop / '../other'}"
    command = ["sh", "-c", f"uv run python -c 'import kept' && {sync}"]
    before = environment_of(shop, ".venv")

    for isolate in (False, True):
        shop.configure(gate={"suites": [{"command": command}], "isolate": isolate})
        shop.ok("verify", "--gate", "--base", "HEAD")

    assert environment_of(shop, ".venv") == before


@pytest.mark.parametrize(
    "summary", ["Ran 0 tests in 0.000s\n\nOK", "Ran 2 tests in 0.1s\n\nOK (skipped=2)"]
)
def test_a_command_that_says_nothing_ran_is_red(project, summary):
    with_suite(project, f"echo '{summary}'")

    assert "ran no tests" in project.done().text
