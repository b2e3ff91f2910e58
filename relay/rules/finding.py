"""What a rule is given, and what it gives back."""

import re
import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from relay.caching import cached_property
from relay.documents.globs import is_under
from relay.state.project import Project
from relay.state.survey import project_files
from relay.state.view import ProjectView

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

Level = Literal["warn", "error"]


@dataclass(frozen=True)
class Finding:
    """A place where a rule is broken, and how to mend it. An empty `level` means the rule's own."""

    file: str
    line: int
    message: str
    fix: str
    level: Level | Literal[""] = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


def allow_command(path: str) -> str:
    """The command that settles a finding of R2 or R3, ready to be pasted into a shell."""
    if path.startswith("-"):
        path = f"./{path}"
    return f"relay allow {shlex.quote(as_typed(path))}"


def as_typed(path: str) -> str:
    """The path with `?` for each character that could not be printed between backticks."""
    return re.sub(r"[\x00-\x1f\x7f\x9b`\ud800-\udfff]", "?", path)


class CannotCheck(Exception):
    """The rule can be neither confirmed nor refuted, for the reason given."""


@dataclass(frozen=True)
class Subject:
    """What the rules check. `project` may be a commit, so a rule reads files through it alone."""

    project: ProjectView
    # The checkout that holds those files; None for a merge that is checked out nowhere.
    checkout: Project | None
    # The gate says which files it would commit, and which of them have changed.
    snapshot_files: tuple[str, ...] | None = None
    changed: tuple[str, ...] | None = None
    # Whether the command runs the project's tests anyway, and so may run its other code too.
    runs_the_tests: bool = False

    @classmethod
    def on_disk(cls, project: Project, changed: tuple[str, ...] | None = None) -> "Subject":
        return cls(project=project, checkout=project, changed=changed)

    @cached_property
    def files(self) -> list[str]:
        if self.snapshot_files is None:
            return project_files(self.require_checkout())
        return list(self.snapshot_files)

    def require_checkout(self) -> Project:
        if self.checkout is None:
            raise CannotCheck("these files are not checked out")
        return self.checkout

    def repo(self) -> "Repo":
        checkout = self.require_checkout()
        if checkout.repo is None:
            raise CannotCheck(checkout.why_no_git)
        return checkout.repo

    def history(self) -> "Repo":
        """The repository, for a rule that needs all of its commits."""
        if self.repo().is_shallow:
            raise CannotCheck("this is a shallow clone; `git fetch --unshallow` gets the history")
        return self.repo()

    def is_code(self, path: str) -> bool:
        roots = self.project.manifest.code_roots
        return any(is_under(path, root) for root in roots) and not path.endswith(".md")
