"""Find a project's virtual environment, and what is installed in it."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from relay.state.project import Project
from relay.workspace import files, process
from relay.workspace.checkout import find_checkout

USUAL_NAME = ".venv"
NAMES = (USUAL_NAME, "venv", "env")
# In a thin environment, this lists the folders whose packages it reads. Python must read it first.
INHERITED_SITES = "00-relay-inherited.pth"
_POETRY_TIMEOUT = 30
_SIGNS_OF_PYTHON = ("pyproject.toml", "setup.py", "requirements.txt", "requirements", "manage.py")


def python_on_path(env: Mapping[str, str]) -> str | None:
    """Return the Python that a shell with these variables would run."""
    path = env.get("PATH")
    return shutil.which("python", path=path) or shutil.which("python3", path=path)


def is_one(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113 (pathlib raises if it is closed)


def find(root: Path, cwd: str, env: Mapping[str, str]) -> Path | None:
    """The checkout's own, or else Poetry's, or else the one that `env` has activated."""
    return in_checkout(root, cwd) or _of_poetry(root / cwd, env) or _activated(env)


def in_checkout(root: Path, cwd: str) -> Path | None:
    """The nearest virtual environment at or above a folder, within the checkout."""
    checkout = find_checkout(root)
    top = checkout.top if checkout else root
    start = root / cwd
    for folder in (start, *start.parents):
        if not folder.is_relative_to(top):
            break
        for name in NAMES:
            if is_one(folder / name):
                return folder / name
    return None


def kept_elsewhere(project: Project) -> dict[str, Path]:
    """The environments outside the checkout that the project uses, by the folder that does."""
    top, found = project.require_repo().checkout.top, {}
    for folder in python_folders(project):
        if in_checkout(project.root, folder):
            continue
        if venv := _of_poetry(project.root / folder, os.environ):
            found[folder] = venv
        elif (venv := _activated(os.environ)) and not venv.resolve().is_relative_to(top):
            found.setdefault(".", venv)
    return found


def python_folders(project: Project) -> list[str]:
    """Those of the project's top and its suites' folders that hold a Python project."""
    suites = project.manifest.gate.suites or ()
    folders = [suite.cwd for suite in suites if suite.runner in ("pytest", "unittest")]
    for folder in (".", *(suite.cwd for suite in suites)):
        if any((project.root / folder / name).exists() for name in _SIGNS_OF_PYTHON):
            folders.append(folder)
    return list(dict.fromkeys(folders))


def site_folders(venv: Path) -> list[Path]:
    """The folders that it imports installed packages from, its own first."""
    sites = [*venv.glob("lib/python*/site-packages"), *venv.glob("Lib/site-packages")]
    inherited = [files.read_bytes(site / INHERITED_SITES) or b"" for site in sites]
    return sites + [Path(os.fsdecode(line)) for lines in inherited for line in lines.splitlines()]


def editable_installs(venv: Path) -> Iterator[Path]:
    """The folders that its editable installs import from."""
    for site in site_folders(venv)[:1]:
        for path in site.glob("*.pth"):
            yield from map(Path, path.read_text("utf-8", "replace").splitlines())
        # setuptools may instead write a finder, whose MAPPING gives each package's folder.
        for path in site.glob("__editable___*_finder.py"):
            if mapping := re.search(r"(?m)^MAPPING.*", path.read_text("utf-8", "replace")):
                for package in re.findall(r": '([^']+)'", mapping[0]):
                    yield Path(package).parent


def _of_poetry(folder: Path, env: Mapping[str, str]) -> Path | None:
    if not (folder / "poetry.lock").exists() or not shutil.which("poetry"):
        return None
    poetry = process.run(["poetry", "env", "info", "--path"], folder, _POETRY_TIMEOUT, env)
    last_line = poetry.output.strip().split("\n")[-1]
    return Path(last_line) if poetry.code == 0 and is_one(Path(last_line)) else None


def _activated(env: Mapping[str, str]) -> Path | None:
    active = env.get("VIRTUAL_ENV")
    if active and Path(active, process.VENV_PROGRAMS).is_dir():
        return Path(active)
    return None
