"""Tests that need the project's own environment get it, and leave it as it was."""

import json
import sys

import pytest
from projects import NODE, PYTHON
from support import Folder, need, posix_only

pytestmark = posix_only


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
