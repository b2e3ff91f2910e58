"""What a rule is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from relay.documents.globs import is_under
from relay.state.project import Project
from relay.state.survey import project_files

if TYPE_CHECKING:
    from relay.workspace.repo import Repo


@dataclass(frozen=True)
class Finding:
    """With no `level`, a finding has its rule's."""

    file: str
    line: int
    message: str
    fix: str
    level: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class CannotCheck(Exception):
    """The rule can be neither confirmed nor refuted, for the reason given."""


@dataclass(frozen=True)
class Subject:
    """The project to check. The gate also says which files its snapshot holds and changes."""

    project: Project
    snapshot_files: tuple[str, ...] | None = None
    changed: tuple[str, ...] | None = None

    @cached_property
    def files(self) -> list[str]:
        if self.snapshot_files is None:
            return project_files(self.project)
        return list(self.snapshot_files)

    def repo(self) -> "Repo":
        if self.project.repo is None:
            raise CannotCheck(self.project.why_no_git)
        return self.project.repo

    def history(self) -> "Repo":
        if self.repo().is_shallow:
            raise CannotCheck("this is a shallow clone; `git fetch --unshallow` gets the history")
        return self.repo()

    def is_code(self, path: str) -> bool:
        roots = self.project.manifest.code_roots
        return any(is_under(path, root) for root in roots) and not path.endswith(".md")
