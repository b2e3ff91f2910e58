"""Which of a project's folders go on Python's path for its tests: only those that must.

Any other would let a test pass that fails under the project's own command.
"""

import posixpath
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.survey import TEST_FOLDERS
from relay.state.view import ProjectView
from relay.testing.frameworks.python_suites import CONFIG_FILES, TEST_NAME
from relay.testing.project_folders import path_in
from relay.testing.virtual_environments import python_on_path
from relay.workspace import process

VARIABLE = "PYTHONPATH"
_MOST_TESTS_READ = 50
_PROBE_SECONDS = 30
_IMPORTED = re.compile(r"(?m)^\s*(?:from|import) (\w+)")
# Run by the project's Python: it prints those of some modules that it finds outside a folder.
_FIND_COPIES = """
import importlib.util, os, sys
del sys.path[0]
for name in sys.argv[2:]:
    found = importlib.util.find_spec(name)
    if found and found.origin and not os.path.realpath(found.origin).startswith(sys.argv[1]):
        print("copy of", name)
"""


def with_import_path(project: ProjectView, files: Sequence[str], suite: Suite) -> Suite:
    """The suite, with a PYTHONPATH if its tests import code that its command would not find."""
    is_set = any(word.startswith(f"{VARIABLE}=") for word in (*suite.env, *suite.command))
    if suite.runner not in ("pytest", "unittest") or is_set:
        return suite
    own = [
        posixpath.relpath(path, suite.cwd)
        for path in files
        if path.endswith(".py") and is_under(path, suite.cwd)
    ]
    tests = [path for path in own if TEST_NAME.fullmatch(posixpath.basename(path))]
    conftests = [path for path in own if posixpath.basename(path) == "conftest.py"]
    read = (*CONFIG_FILES, *conftests[:_MOST_TESTS_READ], *tests[:_MOST_TESTS_READ], "manage.py")
    text = "\n".join(project.loose_text(path_in(suite.cwd, path)) for path in read)
    if re.search(
        r"(?m)^pythonpath\b|\bsys\.path\.(insert|append)", text
    ):  # It sees to that itself.
        return suite

    imported = set(_IMPORTED.findall(text)) - sys.stdlib_module_names
    found_anyway = {_folder_on_the_path(path, set(own)) for path in (*conftests, *tests)}
    if "-m" in suite.command[:2] or suite.command[-1] == "test":  # Python's own rule, and Django's.
        found_anyway.add(".")
    needed = [
        folder
        for folder in ("src", ".")
        if folder not in found_anyway and imported & _modules_in(folder, own)
    ]
    if not needed:
        return suite
    return replace(suite, env=(*suite.env, f"{VARIABLE}={':'.join(needed)}"))


def with_a_copy_installed(folder: Path, env: dict[str, str]) -> list[Path]:
    """Those of a project's folder and its `src` whose code Python would take from elsewhere."""
    python = python_on_path(env)
    modules = {}
    for place in (folder / "src", folder):
        if not (place / "__init__.py").exists():
            packages = [path.parent for path in place.glob("*/__init__.py")]
            modules.update({path.stem: place for path in (*place.glob("*.py"), *packages)})
    not_the_product = {*sys.stdlib_module_names, *TEST_FOLDERS, "conftest", "setup"}
    names = [name for name in modules if name.isidentifier() and name not in not_the_product]
    if python is None or not names:
        return []
    command = [python, "-c", _FIND_COPIES, f"{folder.resolve()}/", *names]
    copies = re.findall(
        r"(?m)^copy of (\w+)", process.run(command, folder, _PROBE_SECONDS, env).output
    )
    return list(dict.fromkeys(modules[name] for name in copies))


def _folder_on_the_path(test: str, files: set[str]) -> str:
    """The folder that a runner adds for a test file: the first above it that is no package."""
    folder = posixpath.dirname(test)
    while folder and f"{folder}/__init__.py" in files:
        folder = posixpath.dirname(folder)
    return folder or "."


def _modules_in(folder: str, files: Sequence[str]) -> set[str]:
    if path_in(folder, "__init__.py") in files:
        return set()
    inside = [posixpath.relpath(path, folder) for path in files if is_under(path, folder)]
    return {path.partition("/")[0].removesuffix(".py") for path in inside}
