"""Equip a task's worktree, keep its packages up to date, and clear it before it is removed."""

import shlex
from pathlib import Path
from typing import NamedTuple

from relay import secrets
from relay.checkouts import copying, installing, spares
from relay.checkouts.supplies import Supplies, supplies_of
from relay.errors import MachineFault
from relay.state import typed_json
from relay.state.deadline import Waiting
from relay.state.ports import port_of
from relay.state.project import Project
from relay.testing import environment, virtual_environments
from relay.testing.run_suite import excerpt
from relay.workspace import files, links, process
from relay.workspace.checkout import Checkout

# A workspace's packages import each other's builds, which git ignores.
_BUILDS = ("dist", "build", "out")


class Equipment(NamedTuple):
    """What relay put into a worktree. It installs only into one that has this record."""

    # For each package manager, a digest of the dependencies that were last installed.
    installed: dict[str, str]
    # The fingerprints of the main checkout's supplies and of the worktree's, once it was ready.
    copied_from: str = ""
    as_made: str = ""
    # Why the dependencies that it began with could not be installed.
    install_failure: str = ""


def equipment_of(checkout: Checkout | None) -> Equipment | None:
    stored = files.load_state(_record_of(checkout)) if checkout else None
    try:
        equipment: Equipment = typed_json.from_json(Equipment, stored)
    except typed_json.WrongShape:
        return None
    return equipment


def equip(main: Project, worktree: Project) -> list[str]:
    """Give a worktree its own copy of all that its tests need. Return notices."""
    ignored = main.require_repo().status(ignored=True).ignored
    supplies, checkout = supplies_of(main, ignored), worktree.require_repo().checkout
    if equipment := equipment_of(checkout):
        links.share(supplies.top, checkout.top, supplies.shared)
        if equipment.install_failure:
            equipment = _install_at_first(main, supplies, worktree)
            _store(checkout, equipment)
        return _notices(equipment)

    packages = supplies.packages_outside(worktree.require_repo(), "HEAD")
    spares.take_spares(main.require_repo().checkout, checkout.top, packages)
    copying.supply(supplies, checkout.top, packages)
    builds = [path for path in ignored if Path(path).name in _BUILDS]
    copying.copy_build_output(main.root, worktree.root, builds)
    installing.keep_installs_inside(main, worktree.root, checkout.top)
    equipment = _install_at_first(main, supplies, worktree)
    notices = _set_up(main, worktree)
    as_made = supplies_of(worktree).fingerprint
    _store(checkout, equipment._replace(copied_from=supplies.fingerprint, as_made=as_made))
    return [*notices, *_notices(equipment)]


def prepare_for_tests(project: Project, waiting: Waiting) -> None:
    """In a task's worktree: bring back deleted packages and hooks, and install what is new."""
    if (equipment := equipment_of(project.checkout)) is None:
        return
    repo, main = project.require_repo(), Project(project.main_root)
    top, supplies, installed = repo.checkout.top, supplies_of(main), equipment.installed
    copying.copy_missing(supplies.top, top, supplies.hooks)
    gone = [
        name
        for name in supplies.packages
        if (top / name).parent.is_dir() and not (top / name).exists()
    ]
    copying.copy_packages(supplies, top, gone)
    for manager in installing.managers_in_use(project, supplies, repo):
        has_changed = installed.get(manager.key) != manager.digest
        if has_changed or (
            gone and installing.lacks_dependencies(manager, top, supplies.top, installed)
        ):
            installing.uninstall_dropped(manager, main, supplies, top, waiting)
            installing.install(manager, top, supplies.top, waiting, may_update_locks=True)
            # Anew, since the lock files may have changed.
            now = installing.digests_of(installing.managers_in_use(project, supplies, repo))
            installed[manager.key] = now.get(manager.key, "")
            _store(repo.checkout, equipment._replace(installed=installed, install_failure=""))


def vacate(main: Project, checkout: Checkout) -> list[str]:
    """Run `worktree.teardown`, and take the packages out of a worktree. Return notices."""
    if not (checkout.top / ".git").exists():
        return []
    root = checkout.top / main.require_repo().prefix
    notices = _tear_down(main, checkout)
    if equipment_of(checkout) is None:
        return notices
    _record_of(checkout).unlink()
    # With the main checkout's settings, since the agent may have broken its own.
    packages = supplies_of(Project(root, main.tree)).packages
    own = [name for name, place in packages.items() if place == checkout.top / name]
    spares.leave_spares(main.require_repo().checkout, checkout.top, own)
    return notices


def _install_at_first(main: Project, supplies: Supplies, worktree: Project) -> Equipment:
    """A failure stops nothing yet, since the user may always have done without those packages."""
    top = worktree.require_repo().checkout.top
    in_main = installing.digests_of(installing.managers_in_use(main, supplies, main.require_repo()))
    managers = installing.managers_in_use(main, supplies, worktree.require_repo())
    equipment = Equipment(installed=installing.digests_of(managers))
    for manager in managers:
        try:
            if installing.has_left_overs(manager, main, supplies):
                installing.uninstall_dropped(manager, main, supplies, top, Waiting())
            if installing.lacks_dependencies(manager, top, supplies.top, in_main):
                installing.install(manager, top, supplies.top, Waiting())
        except installing.InstallFailed as error:
            equipment = equipment._replace(install_failure=error.message)
    return equipment


def _set_up(main: Project, worktree: Project) -> list[str]:
    manifest, checkout = main.manifest, worktree.require_repo().checkout
    _tear_down(main, checkout)  # An earlier setup may have been cut off halfway.
    _sign_of_setup(checkout).touch()
    if manifest.worktree_setup and (failed := _run(manifest.worktree_setup, main, worktree.root)):
        _tear_down(main, checkout)
        output = excerpt(secrets.redact_freely(failed.output), lines=8)
        raise MachineFault(
            f"worktree.setup failed in {worktree.root}: {failed.problem}.\n{output}".strip(),
            "Mend the cause, or that command in the manifest; then repeat this.",
        )
    if manifest.gate.setup and (failed := _run(manifest.gate.setup, main, worktree.root)):
        return [f"gate.setup failed in the worktree: {failed.problem}."]
    return []


def _tear_down(main: Project, checkout: Checkout) -> list[str]:
    """Run `worktree.teardown`, if a setup has begun since it last ran. Return notices."""
    if not _sign_of_setup(checkout).exists():
        return []
    root, teardown = checkout.top / main.require_repo().prefix, main.manifest.worktree_teardown
    failed = _run(teardown, main, root) if teardown else None
    _sign_of_setup(checkout).unlink()
    return [f"worktree.teardown failed in {root}: {failed.problem}."] if failed else []


def _run(command: tuple[str, ...], main: Project, root: Path) -> process.Finished | None:
    return environment.run_setup(command, root, main.root, port=port_of(main, root))


def _notices(equipment: Equipment) -> list[str]:
    return [equipment.install_failure] if equipment.install_failure else []


def activation(worktree: Project) -> str:
    """The command with which a shell uses a worktree's own ports and virtual environment."""
    steps = [f"export RELAY_PORT={port_of(worktree, worktree.root)}"]
    for folder in virtual_environments.python_folders(worktree):
        if venv := virtual_environments.in_checkout(worktree.root, folder):
            steps.append(f". {shlex.quote(str(venv / process.VENV_PROGRAMS / 'activate'))}")
            break
    return " && ".join(steps)


def _record_of(checkout: Checkout) -> Path:
    """In the worktree's own git folder, so that it goes when the worktree does."""
    return checkout.git_dir / "relay-equipment.json"


def _sign_of_setup(checkout: Checkout) -> Path:
    return checkout.git_dir / "relay-set-up"


def _store(checkout: Checkout, equipment: Equipment) -> None:
    files.store_state(_record_of(checkout), typed_json.to_json(equipment))
