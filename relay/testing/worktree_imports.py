"""Make an agent's own Python import its worktree's code, as the gate's does.

A worktree shares the main checkout's virtual environment, and an agent's shell often has that
environment activated. So the only place from which every `pytest` can be reached is inside it.
"""

from pathlib import Path

from relay.state.project import Project
from relay.testing import environment
from relay.testing.frameworks.base import REPORTERS

_MODULE = "relay_worktree_imports"
# Python reads these files in the order of their names, and this one must come last.
_START_UP_FILE = f"zz_{_MODULE}.pth"


def install(project: Project) -> list[str]:
    """Add the hook if the project is installed in editable mode. Return notices."""
    notices = []
    for site in _sites_with_editable_install(project):
        is_new = not (site / _START_UP_FILE).exists()
        try:
            (site / f"{_MODULE}.py").write_bytes((REPORTERS / f"{_MODULE}.py").read_bytes())
            start_up = f"import {_MODULE}; {_MODULE}.follow_the_worktree()\n"
            (site / _START_UP_FILE).write_text(start_up)
        except OSError as error:
            notices.append(
                f"Python will import the main checkout's code here, since {site} cannot be "
                f"written ({error.strerror}). Put the worktree's code on PYTHONPATH."
            )
            continue
        if is_new:
            notices.append(
                f"{site / _START_UP_FILE} was added, so that in a worktree Python imports that "
                "worktree's code."
            )
    return notices


def remove(project: Project) -> None:
    for site in _sites_with_editable_install(project):
        (site / _START_UP_FILE).unlink(missing_ok=True)
        (site / f"{_MODULE}.py").unlink(missing_ok=True)


def _sites_with_editable_install(project: Project) -> list[Path]:
    root = project.main_root
    suite_folders = [suite.cwd for suite in project.manifest.gate.suites or ()]
    sites: list[Path] = []
    for folder in dict.fromkeys([".", *suite_folders]):
        if (venv := environment.virtual_environment(root, folder)) is None:
            continue
        installs = environment.editable_installs(venv)
        if any(path.is_relative_to(root) and not path.is_relative_to(venv) for path in installs):
            sites += environment.site_folders(venv)
    return list(dict.fromkeys(sites))
