"""Find committed links that lead out of a project. Through one, a clone could read any file."""

from pathlib import Path

from relay.errors import Refused
from relay.workspace import files


def outward_link(root: Path, path: Path) -> str | None:
    """The committed link through which a path in `root` leaves it, if there is one.

    A link that git does not track is the user's own doing, and may lead anywhere.
    """
    if not path.is_relative_to(root) or files.relative_inside(root, path) is not None:
        return None
    from relay.workspace.repo import open_repo

    name = path.relative_to(root)
    links = [step.as_posix() for step in (name, *name.parents[:-1]) if (root / step).is_symlink()]
    if not links or (repo := open_repo(root)) is None:
        return None
    tracked = repo.fields("--literal-pathspecs", "ls-files", "-z", "--", links[-1])
    return links[-1] if tracked else None


def require_no_outward_link(root: Path, path: Path) -> None:
    if link := outward_link(root, path):
        raise Refused(
            f"{link} is a committed link that leads outside the project, so it is not read.",
            "Put a real file or folder in its place.",
        )
