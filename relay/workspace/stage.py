"""A private index, for building trees without touching the user's."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from relay.caching import cached_property
from relay.workspace.batches import Batches
from relay.workspace.git import Git, nul_separated
from relay.workspace.objects import Objects
from relay.workspace.repo import ABSENT, Change, Repo
from relay.workspace.status import IndexEntry, Status

# With SHA-1 and with SHA-256. git knows its repository's without having stored it.
_EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)


class _Flags(NamedTuple):
    """The files marked assume-unchanged, those marked skip-worktree, and those meant to hide."""

    assumed: list[str]
    skipped: list[str]
    hidden: set[str]


@dataclass(frozen=True)
class Stage(Repo):
    """A `Repo` whose commands use a temporary copy of the index, which `staging` makes.

    Trees can be built in it without changing what the user has staged. It is asked about many
    objects, so it reads them from one git process, which ends with the `staging` block.
    """

    batches: Batches = field(default_factory=Batches, kw_only=True, compare=False)

    @cached_property
    def objects(self) -> Objects:
        return Objects(self, self.batches)

    @property
    def temporary_folder(self) -> Path:
        """The folder that holds the index, and is deleted with it."""
        return Path(self.env["GIT_INDEX_FILE"]).parent

    @cached_property
    def empty_tree(self) -> str:
        sha1, sha256 = _EMPTY_TREES
        return sha1 if self.has_object(sha1) else sha256

    def resolve(self, name: str) -> str | None:
        return self.objects.id_of(f"{name}^{{commit}}")

    def has_object(self, name: str) -> bool:
        return self.objects.id_of(name) is not None

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        return [self.objects.content(blob) if blob.strip("0") else b"" for blob in ids]

    def files_in(self, tree: str, folder: str = ".") -> list[str]:
        if folder != ".":
            return super().files_in(tree, folder)
        return list(self.entries_in(tree))

    def entries_in(self, tree: str, *, whole: bool = False) -> dict[str, IndexEntry]:
        return self.objects.entries(tree, "" if whole else self.prefix, recursive=True)

    def entries_at_top(self, tree: str) -> dict[str, IndexEntry]:
        return self.objects.entries(tree, self.prefix, recursive=False)

    def changes(self, old: str, new: str) -> list[Change]:
        no_file = IndexEntry(ABSENT, "0" * len(self.empty_tree))
        changes = []
        for path, before, after in self.objects.differences(old, new, self.prefix):
            before, after = before or no_file, after or no_file
            changes.append(Change(path, before.mode, after.mode, before.blob, after.blob))
        return changes

    def tree_with(self, tree: str, entries: Iterable[tuple[str, str, str]]) -> str:
        """Return a tree with some entries set as by `set_entries`, but leave the index alone."""
        edits = {}
        for mode, blob, path in entries:
            edits[self.prefix + path] = None if mode == ABSENT else IndexEntry(mode, blob)
        return self.objects.edited(tree, edits)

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
        env = {"GIT_INDEX_FILE": self.env["GIT_INDEX_FILE"]}
        return Stage(self.root, self.checkout, env=env, batches=self.batches)

    def _matches(self, tree: str) -> bool:
        options = ("--cached", "--quiet", "--ignore-submodules=none", "--ita-visible-in-index")
        return self.ask("diff-index", *options, tree, "--") is not None

    def _update(self, paths: Sequence[str], *options: str) -> None:
        if paths:
            self.run("update-index", *options, "-z", "--stdin", stdin=nul_separated(list(paths)))


@contextmanager
def staging(repo: Repo, *, quarantine: bool = False) -> Iterator[Stage]:
    """Yield a stage on a copy of the index. With `quarantine`, new objects stay outside `.git`."""
    with tempfile.TemporaryDirectory(prefix="relay-stage-") as folder, Batches() as batches:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        if (index := repo.checkout.git_dir / "index").exists():
            # With its time: git uses that to notice edits made in the same instant.
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        if quarantine:
            info = Path(folder, "objects", "info")
            info.mkdir(parents=True)
            (info / "alternates").write_bytes(bytes(repo.checkout.common_dir / "objects") + b"\n")
            env["GIT_OBJECT_DIRECTORY"] = str(info.parent)
        yield Stage(repo.root, repo.checkout, env=env, batches=batches)


def store_blob(repo: Repo, content: bytes) -> str:
    return repo.text("hash-object", "-w", "--stdin", stdin=content)


def store_blobs(stage: Stage, contents: Sequence[bytes]) -> list[str]:
    """Store the content of many files with one git process, and return their ids."""
    paths = [stage.temporary_folder / f"blob-{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    listing = b"".join(bytes(path) + b"\n" for path in paths)
    return stage.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing).split()


def tree_without_paths(repo: Repo, tree: str, paths: Sequence[str]) -> str:
    """A tree less some files and folders. Without an index, this is quick in any size of tree."""
    objects = repo.objects if isinstance(repo, Stage) else Objects(repo, Batches())
    return objects.edited(tree, dict.fromkeys(repo.prefix + path for path in paths))


def store_commit(repo: Git, tree: str, parents: Iterable[str], message: str) -> str:
    """Store a commit for relay's own use, with no hooks, no signing and no need for an identity."""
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
