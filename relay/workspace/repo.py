"""Questions about a repository. Paths are relative to `root`, which may be a subfolder."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from relay.caching import cached_property
from relay.errors import Refused
from relay.workspace import clutter
from relay.workspace.checkout import Checkout, find_checkout
from relay.workspace.git import Git, damaged, failure, git_is_installed
from relay.workspace.status import IndexEntry, Status, parse_status

ABSENT = "000000"
LINK = "120000"
SUBMODULE = "160000"
_LONGEST_PATCH = 1024 * 1024
_RAW_DIFF = ("-z", "--no-renames", "--relative", "--ignore-submodules=none")


class Change(NamedTuple):
    """One path that differs between two trees."""

    path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    @property
    def added(self) -> bool:
        return self.old_mode == ABSENT

    @property
    def deleted(self) -> bool:
        return self.new_mode == ABSENT

    @property
    def old_entry(self) -> tuple[str, str, str]:
        """The index entry before the change, as `set_entries` takes it."""
        return self.old_mode, self.old_blob, self.path

    @property
    def new_entry(self) -> tuple[str, str, str]:
        """The index entry after the change."""
        return self.new_mode, self.new_blob, self.path


class Revision(NamedTuple):
    """A commit that exists, as `Repo.log` reads it. (`commit.Commit` is one yet to be made.)

    `time` is the committer's, in Unix seconds. `paths` is empty unless the log was asked for them.
    """

    id: str
    parents: tuple[str, ...]
    time: int
    message: str
    paths: tuple[str, ...]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def trailer(self, name: str) -> str:
        """The value of a trailer, which only the message's last paragraph can hold."""
        _, separator, last_paragraph = self.message.strip().rpartition("\n\n")
        if not separator:
            return ""
        for line in reversed(last_paragraph.split("\n")):
            if line.startswith(f"{name}: "):
                return line.partition(": ")[2]
        return ""


@dataclass(frozen=True)
class Repo(Git):
    """A `Git` that knows its `Checkout`, and has typed queries for commits, trees and status.

    It works on the user's own index; `Stage` is the same on a private one. Paths are relative to
    `root`, which may be a subfolder of the checkout.
    """

    checkout: Checkout

    @cached_property
    def prefix(self) -> str:
        """The root's path within the checkout: empty, or ending in a slash."""
        return "".join(f"{part}/" for part in self.root.relative_to(self.checkout.top).parts)

    @property
    def whole(self) -> "Repo":
        """The same repository from the top of its checkout, of which `root` may be a folder."""
        return Repo(self.checkout.top, self.checkout, env=self.env)

    @cached_property
    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    @property
    def is_shallow(self) -> bool:
        return (self.checkout.common_dir / "shallow").exists()

    @cached_property
    def reflog(self) -> list[tuple[str, str]]:
        """The commits that this clone's HEAD and branches have been at, and what put them there."""
        if self.head() is None:
            return []
        listing = self.text("log", "-g", "-5000", "--format=%H %gs", "HEAD", "--branches", "--")
        entries = []
        for line in listing.split("\n"):
            commit, _, action = line.partition(" ")
            entries.append((commit, action))
        return entries

    def resolve(self, name: str) -> str | None:
        """Return the id of the commit that a name stands for, or None if there is none."""
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def has_object(self, name: str) -> bool:
        return self.ask("cat-file", "-e", name) is not None

    def head(self) -> str | None:
        """The commit that is checked out; None before a branch's first."""
        if commit := self.resolve("HEAD"):
            return commit
        # git gives the same answer for an unborn branch as for a damaged one.
        branch = self.ask("symbolic-ref", "-q", "HEAD")
        if branch is None or self.ask("rev-parse", "-q", "--verify", branch):
            raise damaged("the commit at HEAD")
        return None

    def branch(self) -> str | None:
        return self.checkout.branch or None

    def config(self, key: str) -> str | None:
        return self.ask("config", "--get", key)

    def is_enabled(self, key: str) -> bool:
        return self.ask("config", "--type=bool", "--get", key) == "true"

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def contains(self, tip: str, commit: str) -> bool:
        """Whether `tip` leads to a commit, which this clone need not have."""
        return bool(tip and commit and self.resolve(commit)) and self.is_ancestor(commit, tip)

    def refs(self, *patterns: str) -> dict[str, str]:
        listing = self.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def show(self, revision: str, path: str) -> bytes | None:
        """A file's content in a commit or tree; with an empty revision, in the index."""
        reply = self.attempt("cat-file", "blob", f"{revision}:{self.prefix}{path}")
        if reply.code == 0:
            return reply.data
        if self._lists_a_file(revision, path):
            raise failure(["cat-file"], reply.errors)
        return None

    def _lists_a_file(self, revision: str, path: str) -> bool:
        """Whether a revision has a file. `cat-file` fails alike if it is absent or damaged."""
        if revision in ("", ":1"):
            rows = self.fields("--literal-pathspecs", "ls-files", "-z", "--stage", "--", path)
            merge_stage = "1" if revision == ":1" else "0"  # 1 is a conflict's common ancestor.
            wanted = f" {merge_stage}\t{path}"
            return any(row.endswith(wanted) and not row.startswith(SUBMODULE) for row in rows)
        listing = self.attempt("--literal-pathspecs", "ls-tree", revision, "--", path)
        if listing.code and (revision != "HEAD" or self.head()):
            raise failure(["ls-tree"], listing.errors)
        return listing.text.split(" ")[1:2] == ["blob"]

    def is_ignored(self, path: str) -> bool:
        return self.ask("check-ignore", "--", path) is not None

    def blobs(self, ids: Sequence[str]) -> list[bytes]:
        """Return the content of many files, from one git process. The id of zeros gives b""."""
        if not ids:
            return []
        data = self.run("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode()).data
        contents = []
        position = 0
        for blob in ids:
            # git prints "ID blob SIZE", the content and a newline; or only "ID missing".
            start = data.index(b"\n", position) + 1
            size = data[position:start].split()[-1]
            if size.isdigit():
                end = start + int(size)
                contents.append(data[start:end])
                position = end + 1
            elif blob.strip("0"):
                raise damaged(f"the object {blob}")
            else:
                contents.append(b"")
                position = start
        return contents

    def versions(self, change: Change) -> tuple[bytes, bytes]:
        """A changed path's content before and after; empty where it is no file."""
        old, new = self.all_versions([change])
        return old, new

    def all_versions(self, changes: Sequence[Change]) -> list[bytes]:
        """The `versions` of several changes, one after another."""
        ids = []
        for change in changes:
            ids.append(_file_blob(change.old_mode, change.old_blob))
            ids.append(_file_blob(change.new_mode, change.new_blob))
        return self.blobs(ids)

    def files(self) -> list[str]:
        """Every file that is tracked, or untracked and neither ignored nor clutter."""
        excluded = ["--exclude-standard", *(f"--exclude={name}" for name in clutter.PATTERNS)]
        return self.fields("ls-files", "-z", "--cached", "--others", *excluded)

    def files_in(self, tree: str, folder: str = ".") -> list[str]:
        return self.fields("ls-tree", "-r", "-z", "--name-only", tree, "--", folder)

    def entries_in(self, tree: str, *, whole: bool = False) -> dict[str, IndexEntry]:
        """The files below `root`. With `whole`, all that the tree has, named from its own top."""
        if whole:
            return self._entries("-r", "--full-tree", tree)
        return self._entries("-r", tree)

    def entries_at_top(self, tree: str) -> dict[str, IndexEntry]:
        """The files and folders directly in `root`. A folder's `blob` is the id of its tree."""
        return self._entries(tree)

    def _entries(self, *selection: str) -> dict[str, IndexEntry]:
        entries = {}
        for row in self.fields("ls-tree", "-z", *selection):
            description, _, path = row.partition("\t")
            mode, _, blob = description.split(" ")
            entries[path] = IndexEntry(mode, blob)
        return entries

    def status(self, *, ignored: bool = False) -> Status:
        ignored_mode = "matching" if ignored else "no"
        rows = self.fields(
            "status",
            "--porcelain=v2",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=none",
            f"--ignored={ignored_mode}",
            ".",
        )
        status = parse_status(rows, self.prefix)
        # git calls a submodule dirty for its clutter too.
        dirty = tuple(filter(self._has_uncommitted_files, status.dirty_submodules))
        return status._replace(dirty_submodules=dirty)

    def _has_uncommitted_files(self, submodule: str) -> bool:
        repo = open_repo(self.root / submodule)
        if repo is None or repo.prefix:
            return True  # It cannot be opened, so git's word stands.
        status = repo.status()
        return bool(status.changed or status.dirty_submodules)

    def changes(self, old: str, new: str) -> list[Change]:
        return _changes(self.fields("diff-tree", "-r", *_RAW_DIFF, old, new, "--"))

    def changes_outside(self, old: str, new: str) -> list[Change]:
        """Return the changes beside a project in a subfolder, with paths from the very top."""
        changes = self.whole.changes(old, new) if self.prefix else []
        return [change for change in changes if not change.path.startswith(self.prefix)]

    def from_here(self, path: str) -> str:
        """Return a path from the repository's top as one from the project's folder."""
        return posixpath.relpath(f"/{path}", f"/{self.prefix}")

    def staged_changes(self, tree: str) -> list[Change]:
        """How the index differs from a tree, unmerged paths aside."""
        options = ("--cached", "--diff-filter=u", *_RAW_DIFF)
        return _changes(self.fields("diff-index", *options, tree, "--"))

    def diff(
        self, old: str, new: str, paths: Sequence[str], moves: Mapping[str, str] | None = None
    ) -> str:
        """The patch for some paths. One that `moves` gives a new path is shown as a rename."""
        groups = [(path, moves[path]) if moves and path in moves else (path,) for path in paths]
        renames = "--find-renames" if moves else "--no-renames"
        options = ("-p", "-r", "--relative", "--no-ext-diff", "--no-textconv", renames)
        command = ("-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", *options)
        patch = self.run(*command, old, new, "--", *chain(*groups)).data
        if b"\nBinary files " not in patch:
            return patch.decode(errors="replace")
        # .gitattributes can call any file binary, and so hide its change from the reader.
        patches = []
        for group in groups:
            with self.stream(*command, "--text", old, new, "--", *group) as output:
                patch = output.read(_LONGEST_PATCH)
            if b"\0" in patch or len(patch) == _LONGEST_PATCH:
                patch = self.run(*command, old, new, "--", *group).data
            patches.append(patch)
        return b"".join(patches).decode(errors="replace")

    def log(self, *selection: str, paths: bool = False) -> list[Revision]:
        """Commits, newest first. An unborn branch has none."""
        options = ["-z", "--no-show-signature", "--format=%x00%H %ct %P%n%B"]
        if paths:
            options += ["--name-only", "--relative", "--no-renames"]
        reply = self.attempt("log", *options, *selection)
        if reply.code and self.head():
            raise failure(["log"], reply.errors)
        # The format begins each commit with a NUL, and -z ends it with another.
        records = f"\0{reply.text}".split("\0\0")[1:]
        return [_parse_revision(record) for record in records]

    def require_writable(self) -> None:
        """Fail now, with the cause, if a commit could not be made later."""
        git_dir = self.checkout.git_dir
        if operation := self.checkout.operation_under_way():
            raise Refused(
                f"A {operation} is under way.",
                f"Finish it with `git {operation} --continue`, or abort it, then repeat this.",
            )
        if (git_dir / "index.lock").exists():
            raise Refused(
                f"git's lock file {git_dir / 'index.lock'} exists.",
                "Wait for the other git command. If none is running, delete the file and repeat.",
            )
        if not all(os.access(path, os.W_OK) for path in (git_dir, self.checkout.common_dir)):
            raise Refused(
                f"{git_dir} is read-only here, as it is in some agents' sandboxes.",
                "Use relay's MCP tool (such as relay_session_end), which runs outside the sandbox.",
            )


def _file_blob(mode: str, object_id: str) -> str:
    """Return a file's id, or zeros for a submodule, whose commit is another repository's."""
    if mode == SUBMODULE:
        return "0" * len(object_id)
    return object_id


def _parse_revision(record: str) -> Revision:
    description, *names = record.lstrip("\0").split("\0")
    header, _, message = description.partition("\n")
    commit, time, *parents = header.split()
    paths = tuple(name.removeprefix("\n") for name in names if name.strip())
    return Revision(id=commit, parents=tuple(parents), time=int(time), message=message, paths=paths)


def _changes(fields: list[str]) -> list[Change]:
    """Read git's raw diff format: ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS", then the path."""
    changes = []
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob = summary[1:].split(" ")[:4]
        changes.append(
            Change(
                path=path,
                old_mode=old_mode,
                new_mode=new_mode,
                old_blob=old_blob,
                new_blob=new_blob,
            )
        )
    return changes


def open_repo(root: Path) -> Repo | None:
    """The repository that holds a folder; None without one, or without git."""
    checkout = find_checkout(root)
    if checkout is None or not git_is_installed():
        return None
    return Repo(root, checkout)
