"""A virtual environment for a project that has none, and uses the system's or conda's Python.

It reads that Python's packages, and installs into itself.
"""

import json
import os
from pathlib import Path

from relay.testing import virtual_environments
from relay.workspace import files, process
from relay.workspace.relocation import Relocation, python_script

_SECONDS = 120
# Run by the user's Python: it makes the environment, and says what that should inherit.
_MAKE_IT = """
import json, os, site, sys, venv
from importlib import metadata
venv.create(sys.argv[1], symlinks=os.name != "nt")
sites = {*site.getsitepackages(), site.getusersitepackages()}
programs = {
    point.name: point.value
    for package in reversed(list(metadata.distributions()))
    for point in package.entry_points
    if point.group == "console_scripts"
}
print(json.dumps([[path for path in sys.path if path in sites], programs]))
"""
_PROGRAM = """\
import importlib, operator, sys
if __name__ == "__main__":
    sys.exit(operator.attrgetter({function!r})(importlib.import_module({module!r}))())
"""


def make_thin_environment(venv: Path, relocation: Relocation) -> None:
    """`relocation` takes editable installs from the user's checkout to the second one."""
    if (python := virtual_environments.python_on_path(os.environ)) is None or venv.exists():
        return
    # Without the current folder on its path, so that no module of the project's is imported.
    command = [python, "-c", f"import sys; del sys.path[0]{_MAKE_IT}", str(venv)]
    made = process.run(command, venv.parent, _SECONDS)
    if made.code != 0:
        files.remove_tree(venv)
        return
    sites, programs = json.loads(made.output.strip().rpartition("\n")[2])
    files.ignored_folder(venv)
    _inherit_packages(virtual_environments.site_folders(venv)[0], sites, relocation)
    _inherit_programs(venv / process.VENV_PROGRAMS, programs)


def _inherit_packages(own_site: Path, sites: list[str], relocation: Relocation) -> None:
    (own_site / virtual_environments.INHERITED_SITES).write_text("\n".join(sites), "utf-8")
    for site in map(Path, reversed(sites)):
        # Python obeys these only in its own site folder.
        for file in (*site.glob("*.pth"), *site.glob("__editable__*.py")):
            (own_site / file.name).write_bytes(relocation.content(file) or file.read_bytes())


def _inherit_programs(folder: Path, programs: dict[str, str]) -> None:
    """The user's own `pip` would install into their Python, and their `pytest` see only that."""
    for name, entry_point in programs.items():
        module, _, function = entry_point.partition("[")[0].replace(" ", "").partition(":")
        if not (folder / name).exists():
            code = _PROGRAM.format(module=module, function=function)
            files.replace(
                folder / name, python_script(str(folder / "python"), code).encode(), 0o755
            )
