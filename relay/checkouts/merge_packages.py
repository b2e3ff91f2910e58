"""The packages on which a merge is tested: the user's, and whatever else the merged tree declares.

They are never the worktree's, so a package that a task installed and did not declare is missed
here, and not by the next task.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from relay.checkouts import copying, installing, spares
from relay.checkouts.supplies import Supplies
from relay.checkouts.throwaway import throwaway_folder
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.testing import virtual_environments
from relay.workspace import scratch
from relay.workspace.stage import Stage


@contextmanager
def packages_for(
    tree: str, main: Project, supplies: Supplies, stage: Stage, waiting: Waiting
) -> Iterator[tuple[Supplies, str]]:
    """The main checkout's supplies, with all that a tree declares; and why not, if it failed.

    Only a failure to install what the tree itself changes is raised.
    """
    in_main = installing.digests_of(installing.managers_in_use(main, supplies, main.require_repo()))
    managers = installing.managers_in_use(main, supplies, stage, tree)
    source = supplies.top
    lacking = [
        one
        for one in managers
        if installing.lacks_dependencies(one, source, source, in_main)
        or installing.has_left_overs(one, main, supplies)
    ]
    if not lacking:
        yield supplies, ""
        return
    with throwaway_folder(main, "installing") as top:
        scratch.check_out(stage, tree, top, stage.head())
        names = supplies.packages_outside(stage, tree)
        spares.take_spares(stage.checkout, top, names)
        copying.supply(supplies, top, names)
        installing.keep_installs_inside(main, top / stage.prefix, top)
        failure = ""
        for manager in lacking:
            try:
                installing.uninstall_dropped(manager, main, supplies, top, waiting)
                if installing.lacks_dependencies(manager, top, source, in_main):
                    installing.install(manager, top, source, waiting)
            except installing.InstallFailed as error:
                if in_main.get(manager.key) != manager.digest:
                    raise
                failure = error.message
        names += [name for one in lacking for name in one.package_folders]
        names.append(stage.prefix + virtual_environments.USUAL_NAME)
        packages = {name: top / name for name in names if (top / name).is_dir()}
        yield replace(supplies, packages=packages, packages_top=top), failure
        spares.leave_spares(stage.checkout, top, packages)
