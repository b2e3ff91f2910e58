"""Which of a checkout's ignored files a second checkout needs."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay.caching import cached_property
from relay.documents.globs import is_under
from relay.state import survey
from relay.state.project import Project
from relay.testing import virtual_environments
from relay.workspace import mirror
from relay.workspace.clutter import is_clutter
from relay.workspace.outward_links import outward_link
from relay.workspace.repo import Repo

_INCLUDE_FILE = ".worktreeinclude"
# Projects often ignore only parts of these, such as vendor/bundle and .yarn/cache.
_FILLED_IN_PARTS = {"node_modules", "vendor", ".yarn"}


@dataclass(frozen=True)
class Supplies:
    """What the checkout at `top` has for a second one. Names are from the top of the repository."""

    top: Path
    # The folders of installed packages, each with the place where it really is.
    packages: dict[str, Path]
    # The other files and folders that are copied, such as `.env`.
    copies: tuple[str, ...]
    # Those of the copies that git runs as hooks.
    hooks: tuple[str, ...]
    # `gate.link`: the only ones that are shared.
    shared: tuple[str, ...]
    # The checkout that the packages were installed in, if that is another.
    packages_top: Path | None = None

    def packages_outside(self, repo: Repo, tree: str) -> list[str]:
        """The names of those packages that would overwrite none of a tree's own files."""
        if not self.packages:
            return []
        listing = ("--literal-pathspecs", "ls-tree", "-z", "--name-only", "--full-tree", tree)
        tracked = repo.fields(*listing, "--", *self.packages)
        return [name for name in self.packages if name not in tracked]

    @property
    def package_maps(self) -> list[str]:
        return [name for name in self.copies if posixpath.basename(name) == ".pnp.cjs"]

    @property
    def paths(self) -> tuple[str, ...]:
        """All that is copied, where it lies."""
        places = (*self.packages.values(), *(self.top / name for name in self.copies))
        return tuple(sorted(map(str, places)))

    @cached_property
    def fingerprint(self) -> str:
        return mirror.fingerprint(self.paths)


def supplies_of(
    project: Project,
    ignored: Sequence[str] | None = None,
    withheld: Iterable[str] = (),
    link: Sequence[str] | None = None,
) -> Supplies:
    """Find a checkout's supplies. `ignored` is what git ignores there, if the caller knows.

    `withheld` is left out, and `link` takes the place of the project's own `gate.link`.
    """
    repo = project.require_repo()
    top, prefix = repo.checkout.top, repo.prefix
    whole = repo.whole
    if ignored is None or prefix:
        ignored = whole.status(ignored=True).ignored
    shared = tuple(prefix + path for path in (project.manifest.gate.link if link is None else link))
    left_out = [*shared, f"{prefix}.relay", *(prefix + path.rstrip("/") for path in withheld)]

    packages, copies = {}, []
    for path in with_whole_environments(top, ignored):
        name = path.rstrip("/")
        if not _is_within_reach(top, name, prefix) or _is_under_any(name, left_out):
            continue
        if holds_packages(top, name):
            packages[name] = top / name
        elif is_part_of_the_environment(path) and not is_clutter(name):
            copies.append(name)
    for folder, venv in virtual_environments.kept_elsewhere(project).items():
        name = posixpath.normpath(f"{prefix}{folder}/{virtual_environments.USUAL_NAME}")
        if name not in shared:
            packages[name] = venv

    hooks = _ignored_hooks(whole, ignored)
    included = _included(whole, prefix, ignored)
    copies += [
        name for name in (*hooks, *included) if not _is_under_any(name, [*left_out, *packages])
    ]
    return Supplies(top, packages, tuple(dict.fromkeys(copies)), tuple(hooks), shared)


def with_whole_environments(root: Path, ignored: Iterable[str]) -> list[str]:
    """The ignored paths, with each virtual environment as one.

    git lists the parts of one that only ignores itself, by a .gitignore inside.
    """
    paths = []
    for path in ignored:
        parent = posixpath.dirname(path.rstrip("/"))
        is_a_part = parent and virtual_environments.is_one(root / parent)
        paths.append(f"{parent}/" if is_a_part else path)
    return list(dict.fromkeys(paths))


def holds_packages(root: Path, name: str) -> bool:
    """Whether an ignored path is a folder that a package manager fills, or a part of one."""
    *folders, last = name.rstrip("/").split("/")
    is_named_so = last in survey.DEPENDENCY_FOLDERS or not _FILLED_IN_PARTS.isdisjoint(folders)
    return (is_named_so and (root / name).is_dir()) or virtual_environments.is_one(root / name)


def is_part_of_the_environment(path: str) -> bool:
    """Whether tests may need an ignored path: `.env`, a lock file, generated code and the like."""
    *folders, name = path.rstrip("/").split("/")
    if not _FILLED_IN_PARTS.isdisjoint(folders):
        return True
    if path.endswith("/"):
        return name.endswith((".egg-info", ".bundle")) or name.startswith(".env")
    is_compiled_module = name.endswith((".so", ".pyd"))
    # Without its lock file, a package manager would choose versions that are not installed.
    is_a_lock = name.endswith((".lock", "-lock.json", "-lock.yaml"))
    is_setting = name.startswith((".env", ".pnp.")) or name == ".npmrc"
    return is_setting or is_a_lock or survey.is_source(name) or is_compiled_module


def _is_within_reach(top: Path, name: str, prefix: str) -> bool:
    """Whether a project in a subfolder may use a path: its own, one above it, or a sibling's."""
    folder = posixpath.dirname(name)
    if name.startswith(prefix) or not folder or prefix.startswith(f"{folder}/"):
        return True
    is_in_a_workspace = any(
        (top / above / "node_modules").exists() for above in Path(prefix).parents
    )
    return is_in_a_workspace and "node_modules" in name.split("/")


def _ignored_hooks(repo: Repo, ignored: Sequence[str]) -> list[str]:
    """A relative core.hooksPath names a folder in each checkout, and husky's is ignored."""
    setting = repo.config("core.hooksPath")
    if not setting or Path(setting).expanduser().is_absolute():
        return []
    folder, names = posixpath.normpath(setting), [path.rstrip("/") for path in ignored]
    if _is_under_any(folder, names):
        return [folder]
    return [name for name in names if is_under(name, folder)]


def _included(repo: Repo, prefix: str, ignored: Sequence[str]) -> list[str]:
    """The ignored files that .worktreeinclude matches, at the top or in the project's folder."""
    ignored_names = {path.rstrip("/") for path in ignored}
    included = []
    for folder in dict.fromkeys(("", prefix)):
        patterns = repo.root / folder / _INCLUDE_FILE
        if not patterns.is_file() or outward_link(repo.root, patterns):
            continue
        options = ("--others", "--ignored", f"--exclude-per-directory={_INCLUDE_FILE}")
        for name in repo.fields("ls-files", "-z", *options, "--", folder or "."):
            steps = (Path(name), *Path(name).parents)
            if any(step.as_posix() in ignored_names for step in steps):
                included.append(name.rstrip("/"))
    return included


def _is_under_any(name: str, folders: Iterable[str]) -> bool:
    return any(is_under(name, folder) for folder in folders)
