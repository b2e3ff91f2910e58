"""Remove the start-up file that relay 0.2.0 put into the user's virtual environment."""

import os
from contextlib import suppress

from relay.state.project import Project
from relay.testing import virtual_environments

_FILES = (
    "zz_relay_worktree_imports.pth",
    "relay_worktree_imports.py",
    "__pycache__/relay_worktree_imports.*",
)


def remove_start_up_file(project: Project) -> None:
    for folder in dict.fromkeys([".", *virtual_environments.python_folders(project)]):
        venv = virtual_environments.find(project.main_root, folder, os.environ)
        for site in virtual_environments.site_folders(venv) if venv else ():
            with suppress(OSError):
                for file in (file for pattern in _FILES for file in site.glob(pattern)):
                    file.unlink()
