"""Turn a path or a glob, as people type it, into a pattern from the project's top."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from relay.documents.globs import for_one_file, matcher
from relay.state.project import Project
from relay.workspace import files


def as_typed_here(project: Project, typed: str) -> str:
    """Return a pattern from the project's top, for one that may start at the current folder."""
    here = files.relative_inside(project.root, Path.cwd())
    if here and here.parts and _starts_here(project, project.root / here, typed):
        typed = f"./{here.as_posix()}/{typed}"
    return from_the_top(project, typed)


def _starts_here(project: Project, here: Path, typed: str) -> bool:
    first_step, _, rest = typed.removeprefix("./").partition("/")
    if first_step in (".", "..") or typed == "./":
        return True
    is_here = bool(first_step) and os.path.lexists(here / first_step)
    is_at_the_top = os.path.lexists(project.root / first_step)
    if typed.startswith("./"):
        return is_here or not is_at_the_top
    # A bare name matches in every folder as it is.
    return bool(rest) and is_here and not is_at_the_top


def from_the_top(project: Project, typed: str) -> str:
    """Return a typed path or glob as a pattern from the project's top.

    A pattern that is already written as in .gitignore stays as it is.
    """
    if typed.startswith("!"):
        return "!" + from_the_top(project, typed[1:])
    pattern = _tidied(_without_the_projects_folder(project, typed))
    return _with_real_brackets_escaped(project, pattern)


def without_a_file(project: Project, patterns: Iterable[str]) -> list[str]:
    """The patterns that match no file. They may be for new files, or mistyped."""
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    # A file that git ignores is there, though it is not among the project's.
    absent = [one for one in wanted if not os.path.lexists(project.root / one.lstrip("/"))]
    if not absent:
        return []
    from relay.state.survey import project_files

    paths = project_files(project)
    return [pattern for pattern in absent if not any(map(matcher((pattern,)), paths))]


def _without_the_projects_folder(project: Project, typed: str) -> str:
    if not Path(typed).is_absolute():
        return typed
    for root in (project.root, project.main_root):
        # In a project at /app that has a folder app, `/app/models` starts at the project's top.
        if (root / root.relative_to(root.anchor)).exists():
            continue
        if (inside := files.relative_inside(root, Path(typed))) is not None:
            return f"./{inside.as_posix()}" + ("/" if typed.endswith("/") else "")
    return typed


def _tidied(pattern: str) -> str:
    """Return a pattern without `.`, `..` and doubled slashes, which no path in git has."""
    steps = pattern.removeprefix("/").removesuffix("/").split("/")
    if not pattern or {"", ".", ".."}.isdisjoint(steps):
        return pattern
    path = posixpath.normpath(pattern.lstrip("/"))
    if path == ".":
        return "**"
    if path.split("/")[0] == "..":
        return pattern  # It leads out of the project, and matches nothing.
    # With no slash in it, a pattern would match that name in every folder.
    if "/" not in path:
        path = f"/{path}"
    return f"{path}/" if pattern.endswith("/") else path


def _with_real_brackets_escaped(project: Project, pattern: str) -> str:
    """Return a pattern with the brackets escaped that are part of a name, as in `app/[id]`."""
    folder, steps = project.root, []
    for step in pattern.split("/"):
        folder /= step
        is_a_name = "[" in step and os.path.lexists(folder)
        steps.append(for_one_file(step).removeprefix("/") if is_a_name else step)
    return "/".join(steps)
