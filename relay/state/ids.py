"""Task ids, which are never used twice."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.documents.log import Log
from relay.documents.tasks import TaskList, task_id
from relay.errors import Refused
from relay.state import layout, remote
from relay.state.edit import Edit
from relay.state.run_records import IdCounter
from relay.workspace import files

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

_ATTEMPTS = 30


def allocate_ids(edit: Edit, count: int = 1, *, local: bool | None = False) -> list[str]:
    """Ids above all that this clone has seen on any branch. Call it once per edit.

    With `local` None, a remote that cannot be reached is done without: `sync` mends a collision.
    """
    counter = edit.run_state.ids.read() or IdCounter()
    documents: tuple[TaskList | Log, ...] = (edit.tasks, edit.archived_tasks, *edit.logs)
    numbers = [document.highest_task_number for document in documents]
    refs = _refs_fingerprint(edit.checkout.common_dir) if edit.checkout else ""
    if refs != counter.refs and edit.repo:
        blobs = _task_blobs(edit.repo)
        texts = map(files.decode_loosely, edit.repo.blobs(sorted(blobs - set(counter.scanned))))
        numbers += [TaskList(text).highest_task_number for text in texts]
        counter = counter._replace(refs=refs, scanned=tuple(sorted(blobs)))
    last = max([*numbers, counter.last])
    if edit.manifest.claims_remote and not local:
        with suppress(*([remote.RemoteRefused] if local is None else [])):
            last = _reserve(edit, last, count)
    edit.store(edit.run_state.ids, counter._replace(last=last + count))
    return [task_id(last + step) for step in range(1, count + 1)]


def _reserve(edit: Edit, last: int, count: int) -> int:
    remote.fetch(edit)
    for _ in range(_ATTEMPTS):
        shared = remote.last_fetched(edit).get(remote.LAST_ID)
        last = max(last, int(shared.number("last")) if shared else 0)
        if remote.swap(edit, remote.LAST_ID, shared, {"last": last + count}):
            return last
    raise Refused("Other clones kept taking the next id first.", "Repeat the command.")


def _refs_fingerprint(git_dir: Path) -> str:
    """Changes whenever a branch does. Starting git would double the time of `task add`."""
    folders = ("refs/heads", "refs/remotes", "reftable")
    paths = [
        git_dir / "packed-refs",
        *(one for name in folders for one in (git_dir / name).rglob("*")),
    ]
    return files.digest(
        [(str(one), files.read_bytes(one)) for one in sorted(paths) if one.is_file()]
    )


def _task_blobs(repo: "Repo") -> set[str]:
    """Each version of a file that can hold tasks, at the tip of any branch."""
    tips = set(repo.refs("refs/heads", "refs/remotes").values())
    paths = (layout.TASKS, f"{layout.ARCHIVE}/{layout.TASKS}", layout.PENDING)
    asked = "".join(f"{tip}:{repo.prefix}{path}\n" for tip in tips for path in paths).encode()
    answers = repo.text("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=asked)
    found = {tuple(line.split(" ", 1)) for line in answers.split("\n") if line}
    blobs = {id for kind, id in found if kind == "blob"}
    for tree in (id for kind, id in found if kind == "tree"):
        blobs.update(row.split()[2] for row in repo.fields("ls-tree", "-z", "--full-tree", tree))
    return blobs
