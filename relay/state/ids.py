"""Task ids, which are never used twice."""

from pathlib import Path
from typing import TYPE_CHECKING

from relay.documents.log import Log
from relay.documents.tasks import TaskList, task_id
from relay.errors import Refused
from relay.state import layout, remote
from relay.state.caller import is_planner_of
from relay.state.edit import Edit
from relay.state.run_records import IdCounter
from relay.workspace import files

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

_ATTEMPTS = 30


def allocate_ids(
    edit: Edit, count: int = 1, *, local: bool | None = False, on_the_remote: bool = False
) -> list[str]:
    """Ids above all that this clone has seen on any branch. Call it once per edit.

    With `local` None, a remote that cannot be reached is done without: `sync` mends a collision.
    With `on_the_remote`, the ids are reserved there even if claims are not shared.
    """
    counter = _with_branches_searched(edit, edit.run_state.ids.read() or IdCounter())
    last = counter.last
    documents: tuple[TaskList | Log, ...] = (edit.tasks, edit.archived_tasks, *edit.logs)
    for document in documents:
        last = max(last, document.highest_task_number)
    if shared := remote.last_fetched(edit).get(remote.LAST_ID):
        last = max(last, int(shared.number("last")))
    # A planner's tasks get their real ids when relay keeps them.
    if (edit.manifest.claims_remote or on_the_remote) and not local and not is_planner_of(edit):
        try:
            last = _reserve_on_the_remote(edit, last, count)
        except remote.RemoteRefused:
            if local is not None:
                raise
    edit.store(edit.run_state.ids, counter._replace(last=last + count))
    return [task_id(number) for number in range(last + 1, last + count + 1)]


def _with_branches_searched(edit: Edit, counter: IdCounter) -> IdCounter:
    """The counter, raised to the highest id on any branch that has moved since the last time."""
    if edit.checkout is None:
        return counter
    refs = _refs_fingerprint(edit.checkout.common_dir)
    if refs == counter.refs or edit.repo is None:
        return counter
    blobs, last = _task_blobs(edit.repo), counter.last
    for content in edit.repo.blobs(sorted(blobs - set(counter.scanned))):
        last = max(last, TaskList(files.decode_loosely(content)).highest_task_number)
    return IdCounter(last=last, refs=refs, scanned=tuple(sorted(blobs)))


def _reserve_on_the_remote(edit: Edit, last: int, count: int) -> int:
    """Return the number after which this clone's `count` ids begin."""
    remote.fetch(edit)
    for _ in range(_ATTEMPTS):
        if shared := remote.last_fetched(edit).get(remote.LAST_ID):
            last = max(last, int(shared.number("last")))
        if remote.swap(edit, remote.LAST_ID, shared, {"last": last + count}):
            return last
    raise Refused("Other clones kept taking the next id first.", "Repeat the command.")


def _refs_fingerprint(git_dir: Path) -> str:
    """Return a digest that changes whenever a branch does.

    It reads git's files, which is much quicker than starting git.
    """
    paths = [git_dir / "packed-refs"]
    for folder in ("refs/heads", "refs/remotes", "reftable"):
        paths += (git_dir / folder).rglob("*")
    contents = [(str(path), files.read_bytes(path)) for path in sorted(paths) if path.is_file()]
    return files.digest(contents)


def _task_blobs(repo: "Repo") -> set[str]:
    """Each version of a file that can hold tasks, at the tip of any branch."""
    questions = ""
    for tip in set(repo.refs("refs/heads", "refs/remotes").values()):
        for path in (layout.TASKS, layout.ARCHIVED_TASKS, layout.PENDING):
            questions += f"{tip}:{repo.prefix}{path}\n"
    answer_format = "--batch-check=%(objecttype) %(objectname)"
    answers = repo.text("cat-file", answer_format, stdin=questions.encode())
    blobs = set()
    for answer in set(answers.split("\n")):
        kind, _, name = answer.partition(" ")
        if kind == "blob":
            blobs.add(name)
        elif kind == "tree":  # The folder of pending handoffs.
            for row in repo.fields("ls-tree", "-z", "--full-tree", name):
                blobs.add(row.split()[2])
    return blobs
