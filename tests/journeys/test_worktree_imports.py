"""Code that runs in a worktree imports that worktree's code."""

import json
import sys

import pytest
from real_projects import NODE_TEST, stopped
from stacks import FEE_JS, FEE_PY, package
from support import Folder, need, posix_only

pytestmark = [posix_only, pytest.mark.slow]


@pytest.mark.parametrize("kind", ["path", "finder"])
def test_an_agents_own_python_imports_its_worktrees_code(repo, kind):
    repo.commit({"lib/fee.py": FEE_PY})
    repo.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    site = Folder(next(repo.path.glob(".venv/lib/*/site-packages")))
    # The two things that `pip install -e` leaves, without the download of a build backend.
    if kind == "path":
        site.write({"__editable__.shop.pth": str(repo / "lib")})
    else:
        finder = (
            f"import importlib.util, sys\nMAPPING = {{'fee': '{repo / 'lib/fee'}'}}\nclass Finder:\n"
            "    def find_spec(name, *_):\n        if name in MAPPING:\n"
            "            return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py')\n"
            "sys.meta_path.append(Finder)\n"
        )
        site.write(
            {
                "__editable___shop_finder.py": finder,
                "__editable__.shop.pth": "import __editable___shop_finder",
            }
        )
    before = sorted(site.path.glob("*.*"))
    repo.ok("onboard")
    repo.ok("task", "add", "Work")
    worktree = repo.worktree()
    where = "import fee; print(fee.__file__)"
    from_elsewhere = (
        f"import subprocess, sys; subprocess.run([sys.executable, '-c', {where!r}], cwd='/')"
    )

    python = worktree / ".venv/bin/python"
    assert worktree.run(python, "-Bc", where).out == f"{worktree / 'lib/fee.py'}\n"
    assert worktree.run(python, "-Bc", from_elsewhere).out == f"{worktree / 'lib/fee.py'}\n"
    assert repo.run(".venv/bin/python", "-Bc", where).out == f"{repo / 'lib/fee.py'}\n"
    assert sorted(site.path.glob("*.*")) == before


def test_an_npm_workspace_is_built_and_its_worktree_uses_its_own_packages(repo):
    need("npm")
    fee = {
        "name": "fee",
        "main": "dist/fee.js",
        "bin": "cli.js",
        "scripts": {"build": "mkdir -p dist && cp fee.js dist"},
    }
    app = {"name": "app", "dependencies": {"fee": "*"}, "scripts": {"test": "node --test"}}
    repo.write(
        {
            ".gitignore": "node_modules/\ndist/\n",
            "package.json": package(
                "npm test --workspaces --if-present", workspaces=["packages/*"]
            ),
            "packages/fee/package.json": json.dumps(fee),
            "packages/fee/fee.js": FEE_JS,
            "packages/fee/cli.js": "#!/usr/bin/env node\nconsole.log(__dirname);\n",
            "packages/app/package.json": json.dumps(app),
            "packages/app/fee.test.js": NODE_TEST.replace("../fee.js", "fee"),
        }
    )
    repo.run("npm", "install", "--offline", "--no-audit")
    repo.run("npm", "run", "build", "--workspaces", "--if-present")
    repo.commit()
    repo.ok("onboard")
    repo.ok("task", "add", "Work")
    worktree = repo.worktree()

    assert worktree.run("node_modules/.bin/fee").out == f"{worktree / 'packages/fee'}\n"
    assert worktree.run("node", "-p", "require.resolve('fee')").out.startswith(str(worktree.path))
    worktree.edit("packages/fee/fee.js", "20", "30")
    assert "packages/app/fee.test.js::by day" in stopped(worktree, 1)
