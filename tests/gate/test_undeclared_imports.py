"""Work is red if it begins to import a Python package that a fresh install would lack."""

import pytest
from applications import python_application, python_feature, queue
from support import posix_only

from relay.checkouts.managers import Place, managers_of
from relay.gate.checks import undeclared_imports
from relay.syntax.imports import modules_always_imported
from relay.syntax.source import parse
from relay.workspace.repo import open_repo

pytestmark = posix_only
PROJECT = '[project]\nname = "shop"\n'
NEEDS_WEB = f'{PROJECT}dependencies = ["web"]\n'


def install(folder, name, *needs, module=None, **more_files):
    """Leave in `.venv` what an installer leaves of a package."""
    site, module = ".venv/lib/python3/site-packages", module or name
    records = {
        "METADATA": f"Name: {name}\n" + "".join(f"Requires-Dist: {one}\n" for one in needs),
        "RECORD": f"{module}/__init__.py,,\n",
        **more_files,
    }
    folder.write({f"{site}/{name}-1.dist-info/{file}": text for file, text in records.items()})
    folder.write({".venv/pyvenv.cfg": "home = /usr\n"})


def undeclared(repo, files, module="yaml"):
    repo.commit({".gitignore": ".venv/\n", **files})
    [manager] = managers_of(open_repo(repo.path), "HEAD", ["."])
    found = manager.undeclared(Place(repo.path, {}), {module})
    return [(package, manager.main_list) for package in found.values()]


@pytest.fixture
def installed(repo):
    install(repo, "PyYAML", module="yaml")
    install(repo, "web", "parser; sys_platform == 'win32'", "config; extra == 'full'")
    install(repo, "config", "pyyaml")
    install(repo, "parser")
    return repo


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"pyproject.toml": PROJECT}, "pyproject.toml"),
        ({"pyproject.toml": NEEDS_WEB + "# pyyaml\n"}, "pyproject.toml"),
        ({"pyproject.toml": NEEDS_WEB, "requirements.txt": "web\n"}, "pyproject.toml"),
        ({"pyproject.toml": NEEDS_WEB, "setup.py": "setup(python_requires='>=3')"}, "pyproject.toml"),
        ({"pyproject.toml": PROJECT, "requirements.txt": "web\n"}, "requirements.txt"),
        ({"requirements-dev.txt": "web\n", "requirements.txt": ""}, "requirements.txt"),
        ({"requirements/base.txt": "web\n"}, "requirements/base.txt"),
        ({"pyproject.toml": "[tool.poetry.dependencies]\nweb = '1'", "poetry.lock": ""}, "pyproject.toml"),
    ],
)  # fmt: skip
def test_a_package_that_no_list_brings_is_named_with_its_list(installed, files, named):
    assert undeclared(installed, files) == [("pyyaml", named)]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": f'{PROJECT}dependencies = ["PyYAML>=6"]'},
        {"pyproject.toml": f'{PROJECT}optional-dependencies.docs = ["pyyaml"]'},
        {"pyproject.toml": f'{PROJECT}[dependency-groups]\nlint = ["config"]'},
        {"pyproject.toml": f'{PROJECT}dependencies = ["web[full]"]'},
        {"pyproject.toml": PROJECT, "uv.lock": '[[package]]\nname = "pyyaml"\nversion = "1"\n'},
        {"pyproject.toml": PROJECT, "deploy/requirements.in": "pyyaml"},
        {"pyproject.toml": PROJECT, "requirements.lock": "pyyaml==6"},
        {"pyproject.toml": PROJECT, "pdm.lock": '[[package]]\nname = "pyyaml"\n'},
        {"requirements.txt": "-r deps/all.pip", "deps/all.pip": "pyyaml"},
        # relay cannot know what these bring.
        {"pyproject.toml": f'{PROJECT}dependencies = ["not-installed"]'},
        {"pyproject.toml": f'{PROJECT}dynamic = ["dependencies"]'},
        {"pyproject.toml": PROJECT, "setup.py": "setup(install_requires=read())"},
        {"pyproject.toml": PROJECT, "setup.cfg": "[options.extras_require]"},
        {"pyproject.toml": PROJECT, "Pipfile": ""},
        {"pyproject.toml": PROJECT, "ci/environment-dev.yml": ""},
        {"pyproject.toml": f"{PROJECT}[tool.poetry.dependencies]\nweb.extras = ['full']"},
        {"pyproject.toml": "[tool.ruff]\n", "requirements-dev.txt": "web"},
    ],
)
def test_a_package_that_a_list_may_bring_passes(installed, files):
    assert undeclared(installed, files) == []


def test_a_requirement_for_another_platform_counts(installed):
    assert undeclared(installed, {"pyproject.toml": NEEDS_WEB}, "parser") == []


def test_a_module_that_a_declared_package_shares_passes(installed):
    install(installed, "other", module="web")
    assert undeclared(installed, {"pyproject.toml": NEEDS_WEB}, "web") == []


def test_what_a_package_from_a_path_needs_passes(installed):
    install(installed, "lib", "pyyaml", **{"direct_url.json": "{}"})
    assert undeclared(installed, {"requirements.txt": "-e ../lib"}) == []


def test_the_projects_own_stale_record_declares_nothing(installed):
    install(installed, "shop", "pyyaml", **{"direct_url.json": "{}"})
    assert undeclared(installed, {"pyproject.toml": PROJECT}) == [("pyyaml", "pyproject.toml")]


def test_only_imports_that_always_run_count():
    code = b"""import a.b as c, d
from e.f import *
from . import g
try:
    import h
except ImportError:
    pass
if TYPE_CHECKING:
    import i
def f():
    import j
"""
    assert modules_always_imported(parse("a.py", code)) == {"a", "d", "e"}


@pytest.fixture
def shop_with_step(shop):
    """The shop with its task solved, and with `step` installed by hand."""
    install(shop, "step")
    shop.write({".venv/.gitignore": "*\n"})
    shop.edit("src/fee.py", "max(0, days) * 20", "min(500, max(0, days) * 20)")
    return shop


def test_work_is_red_until_it_declares_the_package(shop_with_step):
    shop = shop_with_step
    shop.write({"src/report.py": "import step\n"})

    red = shop.done()

    assert red.code == 1 and "src/report.py imports step" in red.text
    assert "Add step to pyproject.toml" in red.text
    shop.edit("pyproject.toml", "dependencies = []", 'dependencies = ["step"]')
    shop.finish()


@pytest.mark.parametrize(
    "files",
    [
        {"tests/helper.py": "import step\n", "scripts/plot.py": "import step\n"},
        {"src/report.py": "import step\n", "src/step/data.py": ""},
        {"src/report.py": "# /// script\n# dependencies = ['step']\n# ///\nimport step\n"},
    ],
)
def test_ordinary_work_with_such_an_import_is_green(shop_with_step, files):
    shop_with_step.write(files)
    shop_with_step.finish()


def test_a_package_that_the_baseline_imported_is_not_the_works_fault(shop_with_step):
    shop = shop_with_step
    shop.commit({"src/old.py": "def old():\n    import step\n", "src/notes.py": "# other\n"})
    shop.commit({"tests/helper.py": "import other\n"})
    install(shop, "other")
    shop.commit({"src/report.py": "import step\nimport other\n"})

    red = shop.fails("verify", "--gate", "--base", "HEAD~")

    assert "imports other" in red and "imports step" not in red


def test_no_package_is_looked_at_unless_an_import_is_new(shop_with_step, monkeypatch):
    monkeypatch.delattr(undeclared_imports, "managers_of")
    monkeypatch.delattr(undeclared_imports, "files_with_words")
    shop_with_step.write({"src/report.py": "import os\n\nimport fee\n"})
    shop_with_step.finish()


@pytest.mark.slow
def test_a_package_that_pip_installed_by_hand_does_not_land(repo, packages):
    python_application(repo)
    repo.shell(".venv/bin/pip install -q step")
    queue(repo, "one")
    worktree = repo.worktree()
    worktree.write(python_feature("one", "n + step.VALUE"))
    worktree.edit("src/one.py", "def one", "import step\n\n\ndef one")

    assert "Add step to pyproject.toml" in worktree.done().text

    worktree.edit("pyproject.toml", '["old"]', '["old", "step"]')
    worktree.finish()
    repo.ok("land", "T1")
