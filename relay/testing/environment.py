"""The environment in which a project's tests run."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from relay.workspace import process
from relay.workspace.checkout import find_checkout

_SETUP_TIMEOUT = 1800
# The caller's own test run, or its wish to see fewer tests, must not reach the project's.
_DROPPED = ("PYTEST_ADDOPTS", "PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT", "FORCE_COLOR")
_ALWAYS = {
    "CI": "true",
    "NO_COLOR": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_update_notifier": "false",
    # A package manager that syncs in a borrowed environment would repoint the user's.
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


def for_tests(root: Path, home: Path, cwd: str) -> dict[str, str]:
    """The environment for running `root`'s tests with the tools installed in `home`."""
    env = {
        name: value
        for name, value in process.environment().items()
        if name not in _DROPPED and not name.startswith(("PYTEST_XDIST_", "RELAY_SESSION"))
    }
    env.update(_ALWAYS)
    folder = root / cwd
    prepend(env, "PATH", _node_programs(folder))
    if venv := _virtual_environment(home, cwd):
        # Never UV_PROJECT_ENVIRONMENT: a test's `uv sync` of another project would empty it.
        env.update(VIRTUAL_ENV=str(venv), UV_NO_SYNC="1")
        prepend(env, "PATH", [venv / process.VENV_PROGRAMS])
        prepend(env, "PYTHONPATH", _editable_folders(venv, root, home))
    return env


def search_path(root: Path, cwd: str) -> str:
    """Where the tests' programs are, as far as that can be told without running anything."""
    env = {"PATH": os.environ.get("PATH", "")}
    prepend(env, "PATH", _node_programs(root / cwd))
    if venv := _venv_in_checkout(root, cwd):
        prepend(env, "PATH", [venv / process.VENV_PROGRAMS])
    return env["PATH"]


def run_setup(command: Sequence[str], root: Path, home: Path) -> process.Finished | None:
    """Run `gate.setup` in a second checkout. If it fails, return it with the `problem` set."""
    finished = process.run(command, root, _SETUP_TIMEOUT, for_tests(root, home, "."))
    if finished.code == 0:
        return None
    return finished._replace(problem=finished.problem or f"exit {finished.code}")


def prepend(env: dict[str, str], name: str, folders: Iterable[Path]) -> None:
    parts = [*(str(folder) for folder in folders if folder.is_dir()), env.get(name, "")]
    if any(parts):
        env[name] = os.pathsep.join(filter(None, parts))


def site_folders(venv: Path) -> list[Path]:
    return [*venv.glob("lib/python*/site-packages"), *venv.glob("Lib/site-packages")]


def _node_programs(folder: Path) -> list[Path]:
    return [above / "node_modules" / ".bin" for above in (folder, *folder.parents)]


def _venv_in_checkout(home: Path, cwd: str) -> Path | None:
    checkout = find_checkout(home)
    top = checkout.top if checkout else home
    folder = home / cwd
    inside = [one for one in (folder, *folder.parents) if one.is_relative_to(top)]
    for candidate in (one / name for one in inside for name in (".venv", "venv", "env")):
        if (candidate / "pyvenv.cfg").exists():
            return candidate
    return None


def _virtual_environment(home: Path, cwd: str) -> Path | None:
    if venv := _venv_in_checkout(home, cwd):
        return venv
    folder = home / cwd
    if (folder / "poetry.lock").exists() and shutil.which("poetry"):
        asked = process.run(["poetry", "env", "info", "--path"], folder, 30)
        if asked.code == 0 and asked.output.strip():
            return Path(asked.output.strip().split("\n")[-1])
    active = os.environ.get("VIRTUAL_ENV")
    return Path(active) if active and Path(active, process.VENV_PROGRAMS).is_dir() else None


def _editable_folders(venv: Path, root: Path, home: Path) -> list[Path]:
    """`root`'s copy of each folder that an editable install imports from another checkout."""
    if (checkout := find_checkout(home)) is None:
        return []
    own_top = (
        root.parents[depth - 1] if (depth := len(home.relative_to(checkout.top).parts)) else root
    )
    installed: list[Path] = []
    for site in site_folders(venv):
        for path in site.glob("*.pth"):
            installed += map(Path, path.read_text("utf-8", "replace").splitlines())
        for path in site.glob("__editable___*_finder.py"):
            mapping = re.search(r"(?m)^MAPPING.*", path.read_text("utf-8", "replace"))
            installed += (
                Path(one).parent
                for one in re.findall(r": '([^']+)'", mapping[0] if mapping else "")
            )
    tops = [top for top in (checkout.top, checkout.main_top) if top != own_top]
    return [
        own_top / folder.relative_to(top)
        for folder in installed
        for top in tops
        if folder.is_relative_to(top) and not folder.is_relative_to(venv)
    ]
