"""The environment variables with which an agent works in a task's worktree."""

import os
from pathlib import Path

from relay.checkouts.stash import refuse_git_stash
from relay.state.ports import PORT_VARIABLE, port_of
from relay.state.project import Project
from relay.testing import environment, virtual_environments
from relay.workspace import files, links

# The programs of a virtual environment through which an install would change it.
_INSTALLERS = ("python", "pip", "activate")


def for_an_agent(main: Project, worktree: Path, relay_program: Path) -> dict[str, str]:
    """The runner's, with the worktree's own packages and ports, and no way into the user's."""
    env = environment.in_checkout(worktree, main.root)
    checkout = Project(worktree).require_repo().checkout
    env[PORT_VARIABLE] = str(port_of(main, worktree))
    refuse_git_stash(env, checkout)
    environment.prepend(env, "PATH", environment.local_programs(worktree))
    active = Path(env.get("VIRTUAL_ENV", worktree)).resolve()
    if not active.is_relative_to(checkout.top.resolve()):
        # It is the user's own, and `uv run` would point its editable install at the worktree.
        env["UV_NO_SYNC"] = "1"

    folders, programs = env.get("PATH", os.defpath).split(os.pathsep), [relay_program]
    venvs = [
        virtual_environments.find(worktree, folder, env)
        for folder in (".", *virtual_environments.python_folders(main))
    ]
    if any(venv and venv.is_relative_to(checkout.top) for venv in venvs):
        # Once the agent has deleted that copy, `pip` must reach no other Python.
        env["PIP_REQUIRE_VIRTUALENV"] = "1"
        of_the_user = [one for one in folders if _is_of_another_environment(one, checkout.top)]
        folders = [folder for folder in folders if folder not in of_the_user]
        for folder in map(Path, of_the_user):
            programs += [one for one in folder.iterdir() if not one.name.startswith(_INSTALLERS)]

    other_programs = checkout.git_dir / "relay-programs" / files.UNSEARCHED
    files.remove_tree(other_programs.parent)
    other_programs.mkdir(parents=True)
    links.link_each(programs, other_programs)
    env["PATH"] = os.pathsep.join([*folders, str(other_programs)])
    return env


def _is_of_another_environment(folder_on_path: str, top: Path) -> bool:
    folder = Path(folder_on_path)
    is_outside = folder.is_absolute() and not folder.is_relative_to(top)
    return is_outside and folder.is_dir() and virtual_environments.is_one(folder.parent)
