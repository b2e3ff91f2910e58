"""The environment in which a project's tests run."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from relay.workspace import process, scratch
from relay.workspace.checkout import find_checkout

_SETUP_TIMEOUT = 1800
_POETRY_TIMEOUT = 30
# The caller's own test run, or its wish to see fewer tests, must not reach the project's.
_DROPPED: tuple[str, ...] = (
    "PYTEST_ADDOPTS",
    "PYTEST_CURRENT_TEST",
    "NODE_TEST_CONTEXT",
    "RELAY_WORKTREE",
)
# Nor must a wish to have every snapshot rewritten, with which none can fail.
_DROPPED += ("UPDATE_SNAPSHOT", "TAP_SNAPSHOT", "INSTA_UPDATE", "UPDATE_EXPECT")
_DROPPED_PREFIXES = ("PYTEST_XDIST_", "RELAY_SESSION", "RELAY_TEST_")
_ALWAYS = {
    # Python trusts a cached module whose source has the same size and the same second.
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_update_notifier": "false",
    # A package manager that syncs in a borrowed environment would repoint the user's.
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


def for_tests(root: Path, home: Path, cwd: str, workdir: Path) -> dict[str, str]:
    """The environment for running `root`'s tests with the tools installed in `home`.

    It may refer to files in `workdir`.
    """
    env = {}
    for name, value in process.environment().items():
        if name not in _DROPPED and not name.startswith(_DROPPED_PREFIXES):
            env[name] = value
    env.update(_ALWAYS)
    if root != home:
        # A scratch build must not overwrite what the user's own checkout then takes for fresh.
        env.pop("CARGO_TARGET_DIR", None)
        env.pop("CARGO_BUILD_TARGET_DIR", None)
    prepend(env, "PATH", _local_programs(root / cwd))
    if venv := virtual_environment(home, cwd):
        # Never UV_PROJECT_ENVIRONMENT: a test's `uv sync` of another project would empty it.
        env.update(VIRTUAL_ENV=str(venv), UV_NO_SYNC="1")
        prepend(env, "PATH", [venv / process.VENV_PROGRAMS])
        prepend_imports(env, _editable_folders(venv, root, home), workdir)
    return env


def search_path(root: Path, cwd: str) -> str:
    """Where the tests' programs are, as far as that can be told without running anything."""
    env = {"PATH": os.environ.get("PATH", "")}
    prepend(env, "PATH", _local_programs(root / cwd))
    if venv := _venv_in_checkout(root, cwd):
        prepend(env, "PATH", [venv / process.VENV_PROGRAMS])
    return env["PATH"]


def run_setup(
    command: Sequence[str], root: Path, home: Path, seconds: float = _SETUP_TIMEOUT
) -> process.Finished | None:
    """Run `gate.setup` or a suite's `build`. If it fails, return it with the `problem` set."""
    with tempfile.TemporaryDirectory(prefix="relay-setup-") as workdir:
        env = for_tests(root, home, ".", Path(workdir))
        finished = process.run(command, root, min(seconds, _SETUP_TIMEOUT), env)
    if finished.code == 0:
        return None
    return finished._replace(problem=finished.problem or f"exit {finished.code}")


def prepend(env: dict[str, str], name: str, folders: Iterable[Path]) -> None:
    """Put those of the folders that exist at the front of a search path such as PATH."""
    parts = [str(folder) for folder in folders if folder.is_dir()]
    if existing := env.get(name):
        parts.append(existing)
    if parts:
        env[name] = os.pathsep.join(parts)


def prepend_imports(env: dict[str, str], folders: Iterable[Path], workdir: Path) -> None:
    """Put folders on PYTHONPATH, but never a module in them that would hide a standard one."""
    safe_folders = []
    for folder in filter(Path.is_dir, folders):
        entries = list(folder.iterdir())
        harmless = [entry for entry in entries if not _hides_a_standard_module(entry)]
        if len(harmless) < len(entries):
            links = Path(tempfile.mkdtemp(dir=workdir))
            scratch.link_each(harmless, links)
            folder = links
        safe_folders.append(folder)
    prepend(env, "PYTHONPATH", safe_folders)


def _hides_a_standard_module(entry: Path) -> bool:
    is_module = entry.suffix == ".py" or (entry / "__init__.py").exists()
    return entry.stem in sys.stdlib_module_names and is_module


def site_folders(venv: Path) -> list[Path]:
    return [*venv.glob("lib/python*/site-packages"), *venv.glob("Lib/site-packages")]


def _local_programs(folder: Path) -> list[Path]:
    """Where npm and Composer put the programs of a project's dependencies."""
    node_folders = [above / "node_modules" / ".bin" for above in (folder, *folder.parents)]
    return [*node_folders, folder / "vendor" / "bin"]


def _venv_in_checkout(home: Path, cwd: str) -> Path | None:
    """The nearest virtual environment at or above the suite's folder, within the checkout."""
    checkout = find_checkout(home)
    top = checkout.top if checkout else home
    start = home / cwd
    for folder in (start, *start.parents):
        if not folder.is_relative_to(top):
            break
        for name in (".venv", "venv", "env"):
            if (folder / name / "pyvenv.cfg").exists():
                return folder / name
    return None


def virtual_environment(home: Path, cwd: str) -> Path | None:
    """The checkout's own, or else Poetry's, or else the one that the caller has activated."""
    if venv := _venv_in_checkout(home, cwd):
        return venv
    folder = home / cwd
    if (folder / "poetry.lock").exists() and shutil.which("poetry"):
        poetry = process.run(["poetry", "env", "info", "--path"], folder, _POETRY_TIMEOUT)
        last_line = poetry.output.strip().split("\n")[-1]
        if poetry.code == 0 and last_line:
            return Path(last_line)
    active = os.environ.get("VIRTUAL_ENV")
    if active and Path(active, process.VENV_PROGRAMS).is_dir():
        return Path(active)
    return None


def _editable_folders(venv: Path, root: Path, home: Path) -> list[Path]:
    """`root`'s copy of each folder that an editable install imports from another checkout."""
    checkout = find_checkout(home)
    if checkout is None:
        return []
    # `root` lies as deep in its checkout as `home` does in its own.
    own_top = root
    for _ in home.relative_to(checkout.top).parts:
        own_top = own_top.parent
    other_tops = [top for top in (checkout.top, checkout.main_top) if top != own_top]
    copies = []
    for folder in editable_installs(venv):
        for top in other_tops:
            if folder.is_relative_to(top) and not folder.is_relative_to(venv):
                copies.append(own_top / folder.relative_to(top))
    return copies


def editable_installs(venv: Path) -> Iterator[Path]:
    """The folders that a virtual environment's editable installs import from."""
    for site in site_folders(venv):
        for path in site.glob("*.pth"):
            yield from map(Path, path.read_text("utf-8", "replace").splitlines())
        # setuptools may instead write a finder, whose MAPPING gives each package's folder.
        for path in site.glob("__editable___*_finder.py"):
            if mapping := re.search(r"(?m)^MAPPING.*", path.read_text("utf-8", "replace")):
                for package in re.findall(r": '([^']+)'", mapping[0]):
                    yield Path(package).parent
