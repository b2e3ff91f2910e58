"""The files in which a clone records a task's life. Only this package may touch them."""

from pathlib import Path
from typing import TypeVar

from relay.state.project import Project
from relay.state.run_records import Allowance, Attempts, Branch, Held, LastFailure, Review, Work
from relay.state.run_state import Record
from relay.workspace.clutter import without_clutter

T = TypeVar("T")


class RecordFiles:
    """The files of one task in `.relay/run/`. Work with no task has its checkout's name.

    They are separate files since a run writes `attempts` without the project's lock.
    """

    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self._name = name

    @property
    def work(self) -> Record[Work]:
        return self._file("work/", Work)

    @property
    def held(self) -> Record[Held]:
        return self._file("held/", Held)

    @property
    def branch(self) -> Record[Branch]:
        return self._file("branches/", Branch)

    @property
    def attempts(self) -> Record[Attempts]:
        return self._file("attempts/", Attempts)

    @property
    def text_at_the_claim(self) -> Record[str]:
        return self._file("claimed-as/", str)

    @property
    def review(self) -> Record[Review]:
        return self._file("reviews/", Review)

    @property
    def allowance(self) -> Record[Allowance]:
        return self._file("may-change/", Allowance)

    @property
    def last_failure(self) -> Record[LastFailure]:
        return self._file("logs/failing-", LastFailure)

    @property
    def claim(self) -> Path:
        """The lock file, whose age is that of the lease. `state/claims.py` reads it."""
        return self._project.claims_dir / f"{self._name}.lock"

    def _file(self, prefix: str, kind: type[T]) -> Record[T]:
        return Record(self._project.run_state, prefix + self._name, kind)


def finishes(project: Project) -> Record[dict[str, list[str]]]:
    """The file that has, for each task finished in this clone, its branch and its base branch."""
    return Record(project.run_state, "finished", dict[str, list[str]])


def names_in(project: Project, folder: str, pattern: str = "T*") -> list[str]:
    """Return the names that have a file in one of the folders above."""
    paths = project.run_state.folder.glob(f"{folder}/{pattern}.json")
    return sorted(path.stem for path in without_clutter(paths))
