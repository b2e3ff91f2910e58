"""Which package manager a JavaScript project uses, and which packages its workspace has."""

import posixpath
from collections.abc import Iterable

from relay.documents.globs import is_under, matcher
from relay.state.view import ProjectView
from relay.testing import declared, package_json
from relay.testing.project_folders import path_in

BUN_LOCKS = ("bun.lock", "bun.lockb")
_PNPM_WORKSPACE = "pnpm-workspace.yaml"


def package_manager(project: ProjectView, folder: str) -> str:
    """npm, pnpm, yarn or bun."""
    for place in (folder, "."):
        chosen = str(package_json.read(project, place).get("packageManager", ""))
        bun_files = (path_in(place, name) for name in BUN_LOCKS)
        if any(map(project.tree.is_file, bun_files)) or chosen.startswith("bun"):
            return "bun"
        pnpm_files = (path_in(place, name) for name in ("pnpm-lock.yaml", _PNPM_WORKSPACE))
        if any(map(project.tree.is_file, pnpm_files)) or chosen.startswith("pnpm"):
            return "pnpm"
        if project.tree.is_file(path_in(place, "yarn.lock")) or chosen.startswith("yarn"):
            return "yarn"
    return "npm"


def workspace_globs(project: ProjectView, top: str) -> tuple[str, ...]:
    """The patterns of a workspace's packages; none if the folder is not the top of one."""
    globs = package_json.read(project, top).get("workspaces") or []
    if isinstance(globs, dict):  # Yarn's longer form.
        globs = globs.get("packages", [])
    globs = declared.yaml_table(project, path_in(top, _PNPM_WORKSPACE)).get("packages") or globs
    return tuple(str(glob).removeprefix("./") for glob in globs)


def workspace_members(project: ProjectView, top: str, packages: Iterable[str]) -> list[str]:
    """Those of some folders that belong to the workspace at `top`."""
    is_member = matcher(workspace_globs(project, top))
    below = [folder for folder in packages if folder != top and is_under(folder, top)]
    return [folder for folder in below if is_member(posixpath.relpath(folder, top))]
