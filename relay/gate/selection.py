"""Which of the working tree's changes belong in a handoff's commit."""

from collections.abc import Callable
from dataclasses import dataclass

from relay.documents.globs import is_under, matcher
from relay.state import layout
from relay.state.project import Project
from relay.state.run_records import Work
from relay.workspace import files, links
from relay.workspace.repo import Change

LARGE_FILE_BYTES = 50 * files.MEGABYTE

# The reasons for leaving a change out, as the user is told them.
ALREADY_DIRTY = "already changed when the work began"
ANOTHER_REPOSITORY = "another git repository"
CREATED_BY_TESTS = "created by the tests"
HIDDEN = "hidden from git by skip-worktree or assume-unchanged"
IN_A_SUBMODULE = "uncommitted files inside a submodule"
TOO_LARGE = f"over {LARGE_FILE_BYTES // files.MEGABYTE} MB"


@dataclass(frozen=True)
class Selection:
    """What the agent, and the state of the work, say about which changes to take."""

    work: Work
    # --all: also what was changed before the work began, and what the tests created.
    everything: bool = False
    exclude: tuple[str, ...] = ()
    # The acceptances' tests, which are often written before the claim.
    always: tuple[str, ...] = ()
    # Where agents share a working tree: why a path is another's, if it is.
    belongs_to: Callable[[str], str | None] | None = None
    # What a person has approved. If given, nothing else is taken.
    only: frozenset[str] | None = None
    # With `only`: whether the uncommitted changes to TASKS and LOG go along all the same.
    takes_bookkeeping: bool = True
    # A hold's changes to HEAD. They are taken as they are, whatever the working tree has.
    pinned: tuple[Change, ...] = ()
    skip_large_files: bool = False

    def why_left_out(
        self, project: Project, path: str, fingerprint: str, *, created_by_tests: bool
    ) -> str | None:
        """None if the change is taken. The first rule that applies decides."""
        if self.only is not None and not (self.takes_bookkeeping and layout.is_bookkeeping(path)):
            return None if path in self.only else "not part of what was approved"
        if project.is_document(path) or layout.is_setting(path):
            return None
        if self.skip_large_files and is_large(project, path):
            return TOO_LARGE
        if layout.BACKUP_MARK in path or links.is_shared(project.main_root, project.root, path):
            return "relay's own"
        if path.endswith("/"):  # This is how `git status` lists an untracked repository.
            return ANOTHER_REPOSITORY
        if any(is_under(path, tests) for tests in self.always):
            return None
        if path in self.exclude or matcher(self.exclude)(path):
            return "excluded"
        if self.belongs_to and (owner := self.belongs_to(path)):
            return owner
        if self.everything:
            return None
        if created_by_tests:
            return CREATED_BY_TESTS
        if self.work.dirty.get(path) == fingerprint:
            return ALREADY_DIRTY
        return None


def is_large(project: Project, path: str) -> bool:
    file = project.root / path
    return file.is_file() and file.lstat().st_size > LARGE_FILE_BYTES
