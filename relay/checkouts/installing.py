"""Install what a tree declares into a second checkout, with the project's own package manager."""

import posixpath
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from relay import secrets
from relay.checkouts.installer_files import lent_to_an_installer
from relay.checkouts.managers import Manager, Place, managers_of
from relay.checkouts.managers.node import Node
from relay.checkouts.supplies import Supplies
from relay.checkouts.thin_environment import make_thin_environment
from relay.errors import MachineFault
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.testing import environment, virtual_environments
from relay.testing.run_suite import excerpt
from relay.testing.shell_words import Words
from relay.workspace import files, links, process
from relay.workspace.relocation import Relocation
from relay.workspace.repo import Repo

_INSTALL_SECONDS = 1800
_DROPS_REMEMBERED = 10
# Nobody is there to answer, and a lock file may lag behind a list that was edited by hand.
_UNATTENDED = {
    "npm_config_confirm_modules_purge": "false",
    "npm_config_frozen_lockfile": "false",
    "pnpm_config_confirm_modules_purge": "false",
    "pnpm_config_frozen_lockfile": "false",
    "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
    "COMPOSER_NO_INTERACTION": "1",
}


class InstallFailed(MachineFault):
    """A package manager could not install what one task's work declares."""

    hits_every_task = False


def managers_in_use(
    project: Project, supplies: Supplies, repo: Repo, tree: str | None = None
) -> list[Manager]:
    """The managers of the project, of its suites, and of each folder that has packages installed.

    They are read from a `tree`, or else from the files of `repo`'s checkout.
    """
    prefix, suites = project.require_repo().prefix, project.manifest.gate.suites or ()
    folders = [posixpath.normpath(prefix + cwd) for cwd in (".", *(one.cwd for one in suites))]
    folders += [posixpath.dirname(name) or "." for name in supplies.packages]
    managers = managers_of(repo, tree, folders)
    # What is shared is the user's own, and relay never installs there.
    return [one for one in managers if set(one.package_folders).isdisjoint(supplies.shared)]


def digests_of(managers: Iterable[Manager]) -> dict[str, str]:
    return {manager.key: manager.digest for manager in managers}


def lacks_dependencies(
    manager: Manager, top: Path, source: Path, at_source: dict[str, str]
) -> bool:
    """Whether the packages at `top` do not fit a tree. `at_source` are their `source`'s digests."""
    if at_source.get(manager.key) != manager.digest:
        return True
    return not manager.is_installed(_place(manager, top, source))


def keep_installs_inside(main: Project, root: Path, top: Path) -> None:
    """Give pip and Bundler a place in a second checkout, where the user's have none in theirs."""
    relocation = Relocation({str(main.require_repo().checkout.top): str(top)})
    for folder in virtual_environments.python_folders(main):
        has_one = virtual_environments.find(root, folder, environment.in_checkout(root, main.root))
        if not has_one and not (root / folder / "uv.lock").exists():  # uv makes its own.
            make_thin_environment(root / virtual_environments.USUAL_NAME, relocation)
    if (root / "Gemfile").is_file() and links.is_inside(root / environment.OWN_GEMS, top):
        files.ignored_folder(root / environment.OWN_GEMS)


def install(
    manager: Manager, top: Path, source: Path, waiting: Waiting, *, may_update_locks: bool = False
) -> None:
    """Install into the checkout at `top`, whose packages were copied from that at `source`."""
    place = _place(manager, top, source)
    _run(manager, manager.command(place), place, source, waiting, may_update_locks=may_update_locks)


def uninstall_dropped(
    manager: Manager, main: Project, supplies: Supplies, top: Path, waiting: Waiting
) -> None:
    """Take out what the user's lists have or had and this one lacks, so that its users fail."""
    place = _place(manager, top, supplies.top)
    for commit, removal in _removals(manager, main, supplies, place):
        _run(manager, removal, place, supplies.top, waiting, may_update_locks=False)
        if commit is None and (head := main.require_repo().head()):
            record = main.run_state.commits_before_drops
            record.write(list(dict.fromkeys([head, *(record.read() or [])]))[:_DROPS_REMEMBERED])


def has_left_overs(manager: Manager, main: Project, supplies: Supplies) -> bool:
    """Whether the user's environment still has a package that earlier work took off its list."""
    if not main.run_state.commits_before_drops.exists():
        return False
    return any(_removals(manager, main, supplies, _place(manager, supplies.top, supplies.top)))


def _removals(
    manager: Manager, main: Project, supplies: Supplies, place: Place
) -> Iterator[tuple[str | None, Words]]:
    """Yield each command that uninstalls, with the commit whose list had those packages.

    None stands for the main checkout's files.
    """
    repo = main.require_repo()
    for commit in (None, *filter(repo.resolve, main.run_state.commits_before_drops.read() or [])):
        for earlier in managers_in_use(main, supplies, repo, commit):
            if earlier.key == manager.key and (removal := manager.removal(place, earlier)):
                yield commit, removal


def rewrite_package_maps(supplies: Supplies, repo: Repo, tree: str, top: Path) -> None:
    """Have Yarn write Plug'n'Play's map anew. A copy is of no use, as its paths are relative."""
    folders = [posixpath.dirname(name) or "." for name in supplies.package_maps]
    for manager in managers_of(repo, tree, folders):
        if isinstance(manager, Node) and manager.folder in folders:
            install(manager, top, supplies.top, Waiting())


def _run(
    manager: Manager,
    command: Words,
    place: Place,
    source: Path,
    waiting: Waiting,
    *,
    may_update_locks: bool,
) -> None:
    if not command or not manager.installs_inside(place):
        return
    waiting.begin(f"`{shlex.join(command)}`")
    env = {**place.env, **_UNATTENDED}
    with lent_to_an_installer(manager.lists, place.top, source, keep_changes=may_update_locks):
        finished = process.run(command, place.top / manager.folder, _INSTALL_SECONDS, env)
        if finished.code != 0:
            output = finished.problem or excerpt(secrets.redact_freely(finished.output), lines=8)
            typed = shlex.join(command)
            raise InstallFailed(
                f"The dependencies could not be installed: `{typed}` failed.\n{output}",
                "Mend the list of dependencies, or the access to their registry; then repeat this.",
            )


def _place(manager: Manager, top: Path, source: Path) -> Place:
    return Place(top, environment.in_checkout(top, source, manager.folder))
