"""Adopt the tasks of a checklist or of another tool.

TASKS.md gets ids `in_place.py`, and SPEC.md is planned by `from_spec.py`. Anything else is found
by `discovery.py`, read by `sources.py`, and added by `copying.py`.
"""

from pathlib import Path

from relay.engines.tasks.criteria import read_spec
from relay.engines.tasks.importing.copying import copy_tasks
from relay.engines.tasks.importing.from_spec import plan_criteria
from relay.engines.tasks.importing.in_place import give_ids
from relay.engines.tasks.importing.report import Adopted, Imported
from relay.engines.tasks.importing.sources import place_of, read_source
from relay.errors import RelayError
from relay.state import layout
from relay.state.edit import editing
from relay.state.project import Root, open_project
from relay.workspace.outward_links import require_no_outward_link

__all__ = ["Adopted", "Imported", "import_tasks"]


def import_tasks(root: Root, path: str, *, dry_run: bool = False, local: bool = False) -> Imported:
    project = open_project(root)
    source = Path(path)
    if not source.exists():
        source = project.root / path
    require_no_outward_link(project.root, source.absolute())
    source = source.resolve()
    is_the_spec = _is_same_file(source, project.root / layout.SPEC)
    with editing(project) as edit:
        if _is_same_file(source, project.root / layout.TASKS):
            return give_ids(edit, dry_run=dry_run, local=local)
        if is_the_spec and read_spec(edit).criteria:
            return plan_criteria(edit, dry_run=dry_run, local=local)
        found = read_source(project.root, source)
        if is_the_spec and not found.items:
            raise RelayError(
                "SPEC.md has no acceptance criteria.",
                "List them under the heading `## Acceptance criteria`, one to a line.",
            )
        return copy_tasks(edit, found, place_of(project.root, source), dry_run=dry_run, local=local)


def _is_same_file(source: Path, own_file: Path) -> bool:
    # On macOS and Windows, tasks.md is TASKS.md.
    if source.exists() and own_file.exists():
        return source.samefile(own_file)
    return source == own_file.resolve()
