"""Second checkouts that borrow the first one's installed dependencies."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from relay.workspace.git import Git
from relay.workspace.git_version import despite_sparseness
from relay.workspace.stage import Stage
from relay.workspace.submodules import clone_submodule, has_edits, open_submodule, submodules_in

# Tools write to these, and the borrower must leave the lender as it was.
_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock")
_MOST_BYTES_COPIED = 500 * 1024 * 1024
# What a file costs to copy however small it is.
_SMALLEST_FILE = 10 * 1024


def check_out(stage: Stage, tree: str, head: str | None, worktree: Path | None = None) -> Path:
    """Write a tree to a new temporary folder, which the caller must `remove`.

    Submodules that this checkout lacks are taken from the `worktree`.
    """
    # Under its own name, which some builds depend on.
    top = Path(tempfile.mkdtemp(prefix="relay-scratch-")).resolve() / stage.checkout.top.name
    top.mkdir()
    stage.reset(tree)
    Git(stage.checkout.top, env=stage.env).run(
        "checkout-index", "--all", *despite_sparseness(), f"--prefix={top}/"
    )
    _make_repository(top, stage, head)
    for path, commit in submodules_in(stage, tree).items():
        lender = stage.checkout.top
        if worktree and open_submodule(lender / path) is None:
            lender = worktree
        _fill_submodule(path, commit, lender, top)
    return top


def _fill_submodule(path: str, commit: str, lender: Path, borrower: Path) -> None:
    """The tests must see the commit that the tree records, not what happens to be on disk."""
    submodule = open_submodule(lender / path)
    if submodule is None:
        return
    if submodule.head() == commit and not has_edits(submodule):
        _mirror(lender / path, borrower / path, lender, borrower)
    elif clone_submodule(lender / path, borrower / path, commit):
        ignored = submodule.status(ignored=True).ignored
        lend(lender, borrower, [f"{path}/{name.rstrip('/')}" for name in ignored])


def remove(top: Path) -> None:
    shutil.rmtree(top.parent, ignore_errors=True)


def lend(lender: Path, borrower: Path, paths: Iterable[str]) -> None:
    """Link ignored files and folders of one checkout into another."""
    for path in paths:
        source, target = lender / path, borrower / path
        if not source.exists() or not target.parent.is_dir() or not _is_free(target, borrower):
            continue
        if (source / "composer").is_dir():
            # PHP resolves links, so a linked autoloader would load the lender's classes.
            shutil.copytree(source, target, symlinks=True)
        elif source.is_dir():
            _mirror(source, target, lender, borrower)
        elif source.name.startswith(".env"):
            _link(source, target)
        else:
            # Node resolves a linked module's imports from where it really lies.
            shutil.copy2(source, target)


def supply(lender: Path, borrower: Path, paths: Iterable[str]) -> None:
    """Copy ignored build output. It keeps its times, so a build sees that the code is newer."""
    for path in paths:
        source, target = lender / path, borrower / path
        if not _is_free(target, borrower) or not _is_worth_copying(source):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # A socket, or a file that went away meanwhile.
            if source.is_dir():
                shutil.copytree(source, target, symlinks=True)
            else:
                shutil.copy2(source, target)


def link_each(paths: Iterable[Path], folder: Path) -> None:
    for path in paths:
        _link(path, folder / path.name)


def _is_free(target: Path, borrower: Path) -> bool:
    # A committed link on the way would have us write elsewhere.
    is_inside = target.parent.resolve().is_relative_to(borrower.resolve())
    return is_inside and not os.path.lexists(target)


def _is_worth_copying(source: Path) -> bool:
    size = 0
    for path in chain([source], source.rglob("*")):
        # A CMake build knows its sources by their full paths, and so would test the lender's.
        if path.name in ("CMakeCache.txt", "CACHEDIR.TAG"):
            return False
        if path.is_file():
            size += max(path.stat().st_size, _SMALLEST_FILE)
        if size > _MOST_BYTES_COPIED:
            return False
    return True


def mend_links(lender: Path, borrower: Path, paths: Iterable[str]) -> None:
    """Point the links that `lend` made at the lender again, after its folder was renamed."""
    for path in paths:
        lent = borrower / path
        for link in (lent, *lent.glob("*"), *lent.glob("@*/*"), *lent.glob(".bin/*")):
            if not link.is_symlink() or link.exists():
                continue
            name = link.relative_to(borrower)
            was_lent = link.readlink().parts[-len(name.parts) :] == name.parts
            if was_lent and link.parent.resolve() == link.parent and (lender / name).exists():
                link.unlink()
                _link(lender / name, link)


def _mirror(source: Path, target: Path, lender: Path, borrower: Path) -> None:
    # A real folder of links: the pattern `node_modules/` does not ignore a link, and a
    # workspace package must lead to the borrower's copy of the code, not the lender's.
    target.mkdir(exist_ok=True)
    if not source.is_dir():
        return
    for entry in source.iterdir():
        if entry.name in (*_CACHES, ".git"):
            continue
        real = entry.resolve()
        holds_packages = entry.name.startswith("@") or entry.name == ".bin"
        if holds_packages and not entry.is_symlink():
            _mirror(entry, target / entry.name, lender, borrower)
        elif entry.is_symlink() and _is_project_code(real, lender, source):
            _link(borrower / real.relative_to(lender), target / entry.name)
        else:
            _link(entry, target / entry.name)


def _is_project_code(path: Path, lender: Path, folder: Path) -> bool:
    inside = path.is_relative_to(lender) and not path.is_relative_to(folder)
    return inside and "node_modules" not in path.relative_to(lender).parts


def _link(source: Path, target: Path) -> None:
    if sys.platform != "win32":
        target.symlink_to(source)
    elif source.is_dir():
        import _winapi  # Unlike links, junctions need no privilege.

        _winapi.CreateJunction(str(source), str(target))
    else:
        shutil.copy2(source, target)


def _make_repository(top: Path, stage: Stage, head: str | None) -> None:
    # Builds and tests ask git for the version, the top folder or the list of files.
    git = Git(top)
    git.run("init", "--quiet", "--template=")
    # The new repository uses SHA-1, so it cannot borrow the objects of a SHA-256 one.
    if head and len(head) == 40:
        info = top / ".git" / "objects" / "info"
        info.mkdir(exist_ok=True)
        (info / "alternates").write_bytes(bytes(stage.checkout.common_dir / "objects") + b"\n")
        if stage.is_shallow:
            shutil.copy(stage.checkout.common_dir / "shallow", top / ".git")
        (top / ".git" / "HEAD").write_text(f"{head}\n")
        git.run("read-tree", head)
        refs = stage.refs("refs/tags", "refs/heads", "refs/remotes")
        lines = [f"{commit} {name}\n" for name, commit in refs.items()]
        (top / ".git" / "packed-refs").write_bytes(os.fsencode("".join(lines)))
