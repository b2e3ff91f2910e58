"""The environment variables with which an agent works in a task's worktree."""

import os
from pathlib import Path

from relay.checkouts.stash import refuse_git_stash
from relay.state.ports import PORT_VARIABLE, port_of
from relay.state.project import Project
from relay.testing import environment, virtual_environments
from relay.workspace import files, links, process


def for_an_agent(main: Project, worktree: Path, relay_program: Path) -> dict[str, str]:
    """The runner's, with the worktree's own packages and ports, and no way into the user's."""
    env = environment.in_checkout(worktree, main.root)
    checkout = Project(worktree).require_repo().checkout
    env[PORT_VARIABLE] = str(port_of(main, worktree))
    refuse_git_stash(env, checkout)

    # Once an agent has deleted its copy, `pip` must not be the user's.
    originals = virtual_environments.kept_elsewhere(main).values()
    of_the_user = {(venv / process.VENV_PROGRAMS).resolve() for venv in originals}
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    folders = [folder for folder in folders if Path(folder).resolve() not in of_the_user]
    if virtual_environments.in_checkout(worktree, "."):
        env["PIP_REQUIRE_VIRTUALENV"] = "1"

    # A folder with relay alone, since it may be installed in that very environment.
    only_relay = checkout.git_dir / "relay-programs"
    files.remove_tree(only_relay)
    only_relay.mkdir()
    links.link_each([relay_program], only_relay)
    env["PATH"] = os.pathsep.join([*folders, str(only_relay)])
    return env
