"""Bring a scratch checkout to a tree, by writing only what differs from what it holds."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from relay.workspace import files
from relay.workspace.git import PLAIN_CHECKOUT, Git
from relay.workspace.mirror import mirror
from relay.workspace.relocation import Relocation
from relay.workspace.stage import Stage
from relay.workspace.submodules import clone_submodule, has_edits, open_submodule, submodules_in


def check_out(
    stage: Stage,
    tree: str,
    top: Path,
    head: str | None,
    *,
    keep: Sequence[str] = (),
    worktree: Path | None = None,
    refs: Sequence[str] = ("refs/tags", "refs/heads", "refs/remotes"),
) -> None:
    """Leave `top` with the tree's files and no others, but for the folders in `keep`.

    Submodules that the stage's checkout lacks are taken from the `worktree`. Its repository gets
    those of the project's refs that lie under `refs`.
    """
    top.mkdir(parents=True, exist_ok=True)
    files.remove_tree(top / ".git")
    # With the project's own git folder, which has the filters of git-crypt, LFS and the like.
    place = {
        "GIT_DIR": stage.checkout.git_dir,
        "GIT_WORK_TREE": top,
        "GIT_INDEX_FILE": index_of(top),
    }
    git = Git(top, env={**stage.env, **{name: str(path) for name, path in place.items()}})
    # First, so that nothing is written through a link that a test has left.
    kept = [f"--exclude=/{re.sub(r'[^A-Za-z0-9/]', _escaped, path)}" for path in keep]
    git.run(*PLAIN_CHECKOUT, "clean", "-ffdxq", *kept)
    git.run(*PLAIN_CHECKOUT, "read-tree", "--reset", "-u", tree)
    _add_repository(top, stage, head, refs)
    if (top / ".gitmodules").exists():
        for path, commit in submodules_in(stage, tree).items():
            source = stage.checkout.top
            if worktree and open_submodule(source / path) is None:
                source = worktree
            _fill_submodule(path, commit, source, top)


def index_of(top: Path) -> Path:
    """The file in which git remembers what it wrote. It lies beside the tests' reach."""
    return top.with_name(f"{top.name}.index")


def _escaped(character: re.Match[str]) -> str:
    return f"\\{character[0]}"


def _fill_submodule(path: str, commit: str, source: Path, top: Path) -> None:
    """Fill a submodule with the commit that the tree records, whatever the source has on disk."""
    submodule, relocation = open_submodule(source / path), Relocation({str(source): str(top)})
    if submodule and submodule.head() == commit and not has_edits(submodule):
        mirror(source / path, top / path, relocation)
        return
    files.remove_tree(top / path)
    (top / path).mkdir()
    if submodule and clone_submodule(source / path, top / path, commit):
        for name in submodule.status(ignored=True).ignored:
            files.copy_tree(source / path / name, top / path / name)


def _add_repository(top: Path, stage: Stage, head: str | None, refs: Sequence[str]) -> None:
    """Give a checkout a `.git` at `head`, since builds and tests ask git for versions and files.

    It is made once for a stage, and copied before any test can change it.
    """
    original = stage.temporary_folder / f"repository-{head}"
    if not original.exists():
        unfinished = Path(tempfile.mkdtemp(dir=stage.temporary_folder))
        _make_repository(unfinished, stage, head, refs)
        unfinished.rename(original)
    shutil.copytree(original / ".git", top / ".git")


def _make_repository(top: Path, stage: Stage, head: str | None, refs: Sequence[str]) -> None:
    git = Git(top)
    object_format = "sha1" if len(stage.empty_tree) == 40 else "sha256"
    git.run("init", "--quiet", "--template=", f"--object-format={object_format}")
    if head:
        info = top / ".git" / "objects" / "info"
        info.mkdir(exist_ok=True)
        (info / "alternates").write_bytes(bytes(stage.checkout.common_dir / "objects") + b"\n")
        if stage.is_shallow:
            shutil.copy(stage.checkout.common_dir / "shallow", top / ".git")
        (top / ".git" / "HEAD").write_text(f"{head}\n")
        git.run("read-tree", head)
        lines = [f"{commit} {name}\n" for name, commit in stage.refs(*refs).items()]
        (top / ".git" / "packed-refs").write_bytes(os.fsencode("".join(lines)))
