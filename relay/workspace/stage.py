"""A private index, for building trees without touching the user's."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from relay.workspace.git import Git, nul_separated
from relay.workspace.repo import Repo
from relay.workspace.status import Status


class _Flags(NamedTuple):
    """The files marked assume-unchanged, those marked skip-worktree, and those meant to hide."""

    assumed: list[str]
    skipped: list[str]
    hidden: set[str]


@dataclass(frozen=True)
class Stage(Repo):
    """A `Repo` whose commands use a temporary copy of the index, which `staging` makes.

    Trees can be built in it without changing what the user has staged.
    """

    def hidden(self) -> set[str]:
        """The files whose edits the user has told git to overlook."""
        return self._flags().hidden

    def reveal(self) -> set[str]:
        """Make git look at the hidden files, in this index alone, and return them."""
        flags = self._flags()
        self._update(flags.assumed, "--no-assume-unchanged")
        self._update(flags.skipped, "--no-skip-worktree")
        return flags.hidden

    def _flags(self) -> "_Flags":
        assumed, skipped = [], []
        for row in self.fields("ls-files", "-z", "-v"):
            # The tag is S for skip-worktree, and in lower case for assume-unchanged.
            tag = row[0]
            if tag.islower():
                assumed.append(row[2:])
            if tag in "Ss":
                skipped.append(row[2:])
        # A sparse checkout flags the files that it leaves out, and those hide no edit.
        if skipped and self.is_enabled("core.sparseCheckout"):
            skipped = [path for path in skipped if os.path.lexists(self.root / path)]
        hidden = set(skipped)
        # With core.ignoreStat, git flags every file without being asked.
        if assumed and not self.is_enabled("core.ignoreStat"):
            hidden.update(assumed)
        return _Flags(assumed=assumed, skipped=skipped, hidden=hidden)

    def reset(self, tree: str | None) -> None:
        if tree:
            # --reset, unlike a plain read-tree, keeps the stat data of unchanged entries.
            self.run("read-tree", "--reset", "-i", tree)
        else:
            self.run("read-tree", "--empty")

    def add(self, paths: Sequence[str]) -> None:
        """Take paths from the working tree, deletions included."""
        self._update([path.rstrip("/") for path in paths], "--add", "--remove", "--replace")

    def remove(self, paths: Sequence[str]) -> None:
        self._update(paths, "--force-remove")

    def tree(self) -> str:
        return self.text("write-tree")

    def tree_of(self, head: str | None, status: Status, paths: Sequence[str]) -> str:
        """HEAD's tree with the working tree's version of some changed paths."""
        # Mostly nothing is staged, and in a large repository asking is far quicker than resetting.
        if head is None or not self._matches(head):
            self.reset(head)
        self.add([path for path in paths if path not in status.untracked_on_purpose])
        self.remove([path for path in paths if path in status.untracked_on_purpose])
        return self.tree()

    def keep_objects(self) -> "Stage":
        """Move quarantined objects into the repository; return a stage that writes there."""
        source = Path(self.env["GIT_OBJECT_DIRECTORY"])
        # git takes a pack to be complete once its .idx is there, so those go last.
        for path in sorted(source.rglob("*"), key=lambda path: path.suffix == ".idx"):
            target = self.checkout.common_dir / "objects" / path.relative_to(source)
            if path.is_file() and path.parent.name != "info" and not target.exists():
                target.parent.mkdir(exist_ok=True)
                partial = target.with_name(f"tmp_obj_{os.getpid()}")
                shutil.copy(path, partial)
                partial.replace(target)
        return Stage(self.root, self.checkout, env={"GIT_INDEX_FILE": self.env["GIT_INDEX_FILE"]})

    def _matches(self, tree: str) -> bool:
        options = ("--cached", "--quiet", "--ignore-submodules=none", "--ita-visible-in-index")
        return self.ask("diff-index", *options, tree, "--") is not None

    def _update(self, paths: Sequence[str], *options: str) -> None:
        if paths:
            self.run("update-index", *options, "-z", "--stdin", stdin=nul_separated(list(paths)))


@contextmanager
def staging(repo: Repo, *, quarantine: bool = False) -> Iterator[Stage]:
    """A copy of the index. With `quarantine`, new objects stay outside `.git` too."""
    with tempfile.TemporaryDirectory(prefix="relay-stage-") as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        if (index := repo.checkout.git_dir / "index").exists():
            # With its time: git uses that to notice edits made in the same instant.
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        if quarantine:
            info = Path(folder, "objects", "info")
            info.mkdir(parents=True)
            (info / "alternates").write_bytes(bytes(repo.checkout.common_dir / "objects") + b"\n")
            env["GIT_OBJECT_DIRECTORY"] = str(info.parent)
        yield Stage(repo.root, repo.checkout, env=env)


def store_blob(repo: Repo, content: bytes) -> str:
    return repo.text("hash-object", "-w", "--stdin", stdin=content)


def tree_without_paths(repo: Repo, tree: str, paths: Sequence[str]) -> str:
    """A tree less some files and folders. Without an index, this is quick in any size of tree."""
    return _pruned(repo, tree, [repo.prefix + path for path in paths]) or repo.empty_tree


def _pruned(repo: Repo, tree: str, paths: Sequence[str]) -> str | None:
    """None if nothing is left, since git keeps no empty folder."""
    rows = []
    for row in repo.fields("ls-tree", "-z", "--full-tree", tree):
        description, _, name = row.partition("\t")
        mode, kind, object_id = description.split(" ")
        if name in paths:
            continue
        below = [path.removeprefix(f"{name}/") for path in paths if path.startswith(f"{name}/")]
        if not below or kind != "tree":
            rows.append(row)
        elif remainder := _pruned(repo, object_id, below):
            rows.append(f"{mode} tree {remainder}\t{name}")
    if not rows:
        return None
    # --missing, or a partial clone would fetch each file only to see that it exists.
    return repo.text("mktree", "-z", "--missing", stdin=nul_separated(rows))


def store_commit(repo: Git, tree: str, parents: Iterable[str], message: str) -> str:
    """A commit of relay's own keeping: no hooks, no signing, and no need for an identity."""
    identity = {
        "GIT_AUTHOR_NAME": "relay",
        "GIT_AUTHOR_EMAIL": "relay@localhost",
        "GIT_COMMITTER_NAME": "relay",
        "GIT_COMMITTER_EMAIL": "relay@localhost",
    }
    options = []
    for parent in parents:
        options += ["-p", parent]
    arguments = ("commit-tree", "--no-gpg-sign", *options, tree)
    return repo.run(*arguments, stdin=message.encode(), env=identity).text


def set_entries(repo: Repo, entries: Iterable[tuple[str, str, str]]) -> None:
    """Set index entries, given as (mode, blob, path). Mode 000000 removes one."""
    rows = [f"{mode} {blob}\t{repo.prefix}{path}" for mode, blob, path in entries]
    if rows:
        repo.run("update-index", "-z", "--index-info", stdin=nul_separated(rows))
