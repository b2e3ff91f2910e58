"""Where relay saves what it must clear away and cannot show to be kept elsewhere.

Files go to a folder and commits to refs. Both are named after the time of the command that saved
them, and `relay clean` offers to remove them 30 days later.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.caching import cached_property
from relay.workspace import compare, files

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

KEPT_DAYS = 30
REFS = "refs/relay/trash/"
_STAMP = "%Y%m%dT%H%M%SZ"
_BATCH_NAME = re.compile(r"\d{8}T\d{6}Z-[0-9a-f]{6}")
_MAY_BE_A_NODE_TEST = r"(?s).*test.*\.[cm]?js"


class Trash:
    """What one command saves: a folder and refs, which are made only when first needed."""

    def __init__(self, home: Path) -> None:
        self.home = home

    @cached_property
    def batch(self) -> str:
        return f"{time.strftime(_STAMP, time.gmtime())}-{os.urandom(3).hex()}"

    @property
    def folder(self) -> Path:
        return self.home / self.batch

    def place_for(self, name: str) -> Path:
        """The path at which to save a file or a folder."""
        files.ignored_folder(self.home)
        self.folder.mkdir(mode=0o700, exist_ok=True)  # Ignored files often hold secrets.
        place = self.folder / name
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def hide_from_node(self, name: str) -> None:
        """Add `.saved` to the files saved under a name that `node --test` would run before Node 22.

        A folder named `node_modules` would hide them too, but people delete those to free space.
        """
        for path in list(compare.files_under(self.folder / name)):
            if re.fullmatch(_MAY_BE_A_NODE_TEST, path.relative_to(self.folder).as_posix()):
                renamed = path
                while os.path.lexists(renamed):
                    renamed = Path(f"{renamed}.saved")
                with suppress(OSError):  # It is saved all the same.
                    path.rename(renamed)

    def keep_commit(self, repo: "Repo", commit: str) -> str:
        """Give a commit a ref, which keeps it from git's garbage collection."""
        ref = f"{REFS}{self.batch}/{commit[:12]}"
        repo.run("update-ref", ref, commit)
        return ref

    def keep_abandoned_commits(self, repo: "Repo", ref: str, tip: str) -> None:
        """Keep the commits that only a ref's reflog leads to, since git deletes it with the ref."""
        visited = repo.text("rev-list", "--walk-reflogs", ref, "--").split()
        selection = "".join(f"{commit}\n" for commit in visited) + f"^{tip}\n"
        unreachable = repo.text("rev-list", "--stdin", "--not", "--all", stdin=selection.encode())
        for commit in sorted(set(visited).intersection(unreachable.split())):
            self.keep_commit(repo, commit)

    def expired_folders(self) -> list[Path]:
        return [folder for folder in sorted(self.home.glob("*")) if _is_expired(folder.name)]

    def expired_refs(self, repo: "Repo") -> list[str]:
        refs = repo.refs(REFS)
        return [ref for ref in refs if _is_expired(ref.removeprefix(REFS).partition("/")[0])]


def _is_expired(batch: str) -> bool:
    limit = time.strftime(_STAMP, time.gmtime(time.time() - KEPT_DAYS * 24 * 60 * 60))
    return bool(_BATCH_NAME.fullmatch(batch)) and batch < limit
