"""The environment variables with which a checkout's tests, installers and agents run."""

import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from relay import agents
from relay.state.ports import PORT_VARIABLE, free_port
from relay.testing import virtual_environments
from relay.workspace import links, process
from relay.workspace.checkout import find_checkout
from relay.workspace.relocation import Relocation

# Where a second checkout has gems installed. It still reads the user's.
OWN_GEMS = "vendor/relay-gems"

_SETUP_TIMEOUT = 1800
# The caller's own test run, or its wish to see fewer tests, must not reach the project's.
_DROPPED: tuple[str, ...] = ("PYTEST_ADDOPTS", "PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT")
# Nor must a wish to have every snapshot rewritten, with which none can fail.
_DROPPED += ("UPDATE_SNAPSHOT", "TAP_SNAPSHOT", "INSTA_UPDATE", "UPDATE_EXPECT")
_DROPPED_PREFIXES = ("PYTEST_XDIST_", "RELAY_SESSION", "RELAY_ROLE", "RELAY_TEST_")
_FOR_TESTS = {
    # Python trusts a cached module whose source has the same size and the same second.
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_update_notifier": "false",
    # The tests may be running in the user's checkout, where nothing is ever installed.
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
# A shell changes these from one command to the next.
_OF_THE_MOMENT = ("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV")
# With these, a second checkout would build or install over what the user's has.
_OUTPUT_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT")
_IN_A_SECOND_CHECKOUT = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
if sys.platform != "darwin":  # There it clones already.
    # An edit of a hard link to uv's cache would reach every environment that has the package.
    _IN_A_SECOND_CHECKOUT["UV_LINK_MODE"] = "copy"


def in_checkout(root: Path, home: Path, cwd: str = ".") -> dict[str, str]:
    """The caller's environment, made to use the packages at `root` in place of those at `home`."""
    env = process.environment()
    own_top, other_tops = _tops(root, home)
    if other_tops:
        _move(env, Relocation(dict.fromkeys(map(str, other_tops), str(own_top))))
        _keep_installs_private(env, root / cwd, own_top)
    if venv := virtual_environments.find(root, cwd, env):
        env["VIRTUAL_ENV"] = str(venv)
        prepend(env, "PATH", [venv / process.VENV_PROGRAMS])
    return env


def for_tests(root: Path, home: Path, cwd: str, workdir: Path) -> dict[str, str]:
    """The environment for the tests at `root`, which is `home` or a scratch checkout of it.

    It may refer to files in `workdir`.
    """
    env = {name: value for name, value in in_checkout(root, home, cwd).items() if _is_kept(name)}
    env.update(_FOR_TESTS)
    if PORT_VARIABLE not in env:
        env[PORT_VARIABLE] = str(free_port(root, taken=set()))
    prepend(env, "PATH", local_programs(root / cwd))
    if venv := env.get("VIRTUAL_ENV"):
        # Never UV_PROJECT_ENVIRONMENT: a test's `uv sync` of another project would empty it.
        env["UV_NO_SYNC"] = "1"
        prepend_imports(env, _editable_folders(Path(venv), root, home), workdir)
    return env


def lasting_variables() -> dict[str, str]:
    """The caller's variables on which a test's result may depend."""
    return {
        name: value for name, value in sorted(process.environment().items()) if is_lasting(name)
    }


def is_lasting(name: str) -> bool:
    """Whether a variable reaches the tests, and does more than tell who is calling."""
    return _is_kept(name) and name not in _passing_variables() and not name.startswith("RELAY_")


def search_path(root: Path, cwd: str) -> str:
    """Where the tests' programs are, as far as that can be told without running anything."""
    env = {"PATH": os.environ.get("PATH", "")}
    prepend(env, "PATH", local_programs(root / cwd))
    if venv := virtual_environments.in_checkout(root, cwd):
        prepend(env, "PATH", [venv / process.VENV_PROGRAMS])
    return env["PATH"]


def run_setup(
    command: Sequence[str], root: Path, home: Path, seconds: float = _SETUP_TIMEOUT, port: int = 0
) -> process.Finished | None:
    """Run a command that prepares or builds. If it fails, return it with the `problem` set."""
    with tempfile.TemporaryDirectory(prefix="relay-setup-") as workdir:
        env = for_tests(root, home, ".", Path(workdir))
        if port:
            env[PORT_VARIABLE] = str(port)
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
            folder = Path(tempfile.mkdtemp(dir=workdir))
            links.link_each(harmless, folder)
        safe_folders.append(folder)
    prepend(env, "PYTHONPATH", safe_folders)


def _is_kept(name: str) -> bool:
    return name not in _DROPPED and not name.startswith(_DROPPED_PREFIXES)


@cache
def _passing_variables() -> set[str]:
    return {*_OF_THE_MOMENT, *agents.caller_variables()}


def _tops(root: Path, home: Path) -> tuple[Path, list[Path]]:
    """The top of `root`'s checkout, and those of the others that its variables may name."""
    if (checkout := find_checkout(home)) is None:
        return root, []
    own = find_checkout(root) or checkout
    return own.top, [top for top in (checkout.top, checkout.main_top) if top != own.top]


def _move(env: dict[str, str], relocation: Relocation) -> None:
    """Point each search path at the second checkout's copy of a folder, where it has one."""
    for name in _SEARCH_PATHS:
        if name in env:
            moves = [(folder, relocation.text(folder)) for folder in env[name].split(os.pathsep)]
            env[name] = os.pathsep.join(new if Path(new).exists() else old for old, new in moves)


def _keep_installs_private(env: dict[str, str], folder: Path, top: Path) -> None:
    for name in _OUTPUT_FOLDERS:
        env.pop(name, None)
    env.update(_IN_A_SECOND_CHECKOUT)
    if (top / "pnpm-lock.yaml").exists() or (folder / "pnpm-lock.yaml").exists():
        # By default pnpm hard-links to its store, and so to the user's node_modules.
        for program in ("npm", "pnpm"):
            env[f"{program}_config_package_import_method"] = "clone-or-copy"
    if (folder / OWN_GEMS).is_dir():
        # The empty last entry stands for Ruby's default folders.
        env["GEM_PATH"] = os.pathsep.join(
            [*filter(None, map(env.get, ("GEM_HOME", "GEM_PATH"))), "", ""]
        )
        env["GEM_HOME"] = str(folder / OWN_GEMS)


def _hides_a_standard_module(entry: Path) -> bool:
    is_module = entry.suffix == ".py" or (entry / "__init__.py").exists()
    return entry.stem in sys.stdlib_module_names and is_module


def local_programs(folder: Path) -> list[Path]:
    """Where npm and Composer put the programs of a project's dependencies."""
    node_folders = [above / "node_modules" / ".bin" for above in (folder, *folder.parents)]
    return [*node_folders, folder / "vendor" / "bin"]


def _editable_folders(venv: Path, root: Path, home: Path) -> list[Path]:
    """`root`'s copy of each folder that an editable install imports from another checkout.

    That happens where the environment is shared, as in a worktree that relay did not make.
    """
    own_top, other_tops = _tops(root, home)
    copies = []
    for folder in virtual_environments.editable_installs(venv):
        for top in other_tops:
            if folder.is_relative_to(top) and not folder.is_relative_to(venv):
                copies.append(own_top / folder.relative_to(top))
    return copies
