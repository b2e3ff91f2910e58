"""Turn a path or a glob, as people type it, into a pattern from the project's top."""

import posixpath
from pathlib import Path

from relay.state.project import Project
from relay.workspace import files


def from_the_top(project: Project, typed: str) -> str:
    """A pattern that is already written as in .gitignore stays as it is."""
    if typed.startswith("!"):
        return "!" + from_the_top(project, typed[1:])
    pattern = _without_the_projects_folder(project, typed)
    steps = pattern.removeprefix("./").removeprefix("/").removesuffix("/").split("/")
    if not typed or {"", ".", ".."}.isdisjoint(steps):
        return pattern

    path = posixpath.normpath(pattern.lstrip("/"))
    if path == ".":
        return "**"
    if path.split("/")[0] == "..":
        return typed  # It leads out of the project, and matches nothing.
    # With no slash in it, a pattern would match that name in every folder.
    if "/" not in path:
        path = f"/{path}"
    return f"{path}/" if pattern.endswith("/") else path


def _without_the_projects_folder(project: Project, typed: str) -> str:
    if not Path(typed).is_absolute():
        return typed
    for root in (project.root, project.main_root):
        # In a project at /app that has a folder app, `/app/models` starts at the project's top.
        if (root / root.relative_to(root.anchor)).exists():
            continue
        if (inside := files.relative_inside(root, Path(typed))) is not None:
            return f"/{inside.as_posix()}" + ("/" if typed.endswith("/") else "")
    return typed
