"""What a person's approval covers while the held handoff is being completed."""

from dataclasses import dataclass, replace

from relay.errors import Refused
from relay.gate.receipt import Approval
from relay.gate.snapshot import Snapshot
from relay.state.project import Project
from relay.workspace.files import fingerprint


@dataclass(frozen=True)
class ApprovedWork:
    """An approval, and the work that the person was shown.

    At first that is the approval's whole tree. But HEAD can move, while the work is parked or the
    tests run. Then it is the `files`, each with its fingerprint, and no other file is committed.
    """

    approval: Approval
    files: dict[str, str] | None = None

    @property
    def paths(self) -> frozenset[str] | None:
        if self.files is None:
            return None
        return frozenset(self.files)

    def checked_against(self, snapshot: Snapshot) -> "ApprovedWork":
        """Refuse a snapshot that is not what was shown. From here on, go by its files."""
        if self.files is not None:
            require_unchanged(snapshot.checkout, self.files)
            return self
        if self.approval.tree != snapshot.code_tree:
            raise _changed_since_held()
        if snapshot.stage is None:  # Without git there is no HEAD that could move.
            return self
        return replace(self, files=snapshot.fingerprints)

    def as_formatted(self, project: Project) -> "ApprovedWork":
        """An approval also covers what the project's own hook has just made of the files."""
        if self.files is None:
            return self
        return replace(self, files={path: fingerprint(project.root / path) for path in self.files})


def require_unchanged(project: Project, shown: dict[str, str]) -> None:
    for path, as_shown in shown.items():
        if fingerprint(project.root / path) != as_shown:
            raise _changed_since_held()


def _changed_since_held() -> Refused:
    return Refused(
        "The files have changed since this was held, and an approval covers one tree only.",
        "Run `relay session end` again, then `relay approve` if it is still held.",
    )
