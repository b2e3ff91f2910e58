"""`.relay/run/`: what one clone remembers between commands.

The files about one task are named in `lifecycle/record_files.py`. The lock and the journal belong
to `workspace/journal.py`.
"""

from pathlib import Path
from typing import Generic, TypeVar

from relay.state import typed_json
from relay.state.run_records import (
    AgreedQueue,
    Conversation,
    IdCounter,
    Runner,
    SharedRef,
    Turn,
)
from relay.workspace import files
from relay.workspace.clutter import without_clutter

T = TypeVar("T")


class Record(Generic[T]):
    """One JSON file. To change it along with the project's files, use `Edit.store`."""

    def __init__(self, run_state: "RunState", name: str, kind: type[T]) -> None:
        self.path = run_state.folder / f"{name}.json"
        self._run_state = run_state
        self._kind = kind

    def exists(self) -> bool:
        return self.path.exists()

    def read(self) -> T | None:
        """Return the value; None if the file is missing, or too damaged to use."""
        try:
            value: T = typed_json.from_json(self._kind, files.load_state(self.path))
        except (typed_json.WrongShape, RecursionError):
            return None
        return value

    def write(self, value: T) -> None:
        self._run_state.create()
        files.replace(self.path, self.encoded(value))

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)

    def write_or_delete(self, value: T | None) -> None:
        if value is None:
            self.delete()
        else:
            self.write(value)

    def encoded(self, value: T) -> bytes:
        return files.dump_state(typed_json.to_json(value))


class RunState:
    """The files of the run state that are not about one task."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def create(self) -> Path:
        return files.ignored_folder(self.folder)

    @property
    def runners(self) -> Record[dict[str, Runner]]:
        """The runs that may still be alive, by their ids."""
        return Record(self, "runners", dict[str, Runner])

    @property
    def history_folder(self) -> Path:
        """Holds the story of each run. See `state/run_history.py`."""
        return self.folder / "history"

    def agreed_queue(self, checkout: str) -> Record[AgreedQueue]:
        """The queue as it was before an agent began in the checkout of this name."""
        return Record(self, f"agreed/{checkout}", AgreedQueue)

    def uncleared_work(self, checkout: str) -> Record[dict[str, str]]:
        """The task whose held or rejected work still lies in each file of a checkout."""
        return Record(self, f"uncleared/{checkout}", dict[str, str])

    def requests_folder(self, worktree: Path) -> Path:
        """Where an agent's commands ask the runner for the gate. See `state/requests.py`."""
        return self.folder / "requests" / files.digest(str(worktree))[:8]

    @property
    def ports(self) -> Record[dict[str, int]]:
        """The first port of each checkout, by its folder."""
        return Record(self, "ports", dict[str, int])

    @property
    def ports_lock(self) -> Path:
        return self.folder / "ports.lock"

    @property
    def variable_names(self) -> Record[list[str]]:
        """The environment variables of the last green run, and of set-ups and claims since."""
        return Record(self, "variable-names", list[str])

    def tasks_with_output(self) -> list[str]:
        return [path.name for path in without_clutter(self.folder.glob("output/*"))]

    @property
    def agent_caches(self) -> Path:
        """Where a sandboxed agent's package managers and compilers keep their caches."""
        return self.folder / "agent-caches" / files.UNSEARCHED

    def output_folder(self, task: str) -> Path:
        """The prompt and the output of each attempt that `relay run` made at a task."""
        return self.folder / "output" / task

    def created_by_tests(self, name: str) -> Record[dict[str, str]]:
        """The fingerprint of each file that the last run created in a checkout."""
        return Record(self, f"litter/{name}", dict[str, str])

    def green_results(self, tree: str) -> Record[dict[str, str]]:
        """Each test's result in a run of this tree that passed the gate."""
        return Record(self, f"census/{tree}", dict[str, str])

    def suites_seen_to_fail(self) -> Record[str]:
        """A digest of the exit-code suites that are known to fail when their tests are broken."""
        return Record(self, "suites-seen-to-fail", str)

    @property
    def suite_seconds(self) -> Record[float]:
        """How long all the suites took in their last run."""
        return Record(self, "suite-seconds", float)

    @property
    def suites_that_run_whole(self) -> Record[list[str]]:
        """The suites that ran other test files than those which they were asked for."""
        return Record(self, "suites-that-run-whole", list[str])

    @property
    def commit_hook_formats(self) -> Record[bool]:
        """True once the pre-commit hook has changed a file; False if it is slow and never has."""
        return Record(self, "commit-hook-formats", bool)

    @property
    def commits_before_drops(self) -> Record[list[str]]:
        """The commits whose lists still had a package that later work dropped, newest first.

        Only these tell such a package from one that was installed by hand.
        """
        return Record(self, "commits-before-drops", list[str])

    def green_trees(self) -> list[str]:
        """The trees that have `green_results`, newest first."""
        paths = without_clutter(self.folder.glob("census/*.json"))
        paths.sort(key=lambda path: -path.stat().st_mtime)
        return [path.stem for path in paths]

    @property
    def home(self) -> Record[str]:
        """Where the project lay when relay first wrote to it."""
        return Record(self, "home", str)

    @property
    def conversations(self) -> Record[list[Conversation]]:
        """The coding tools' recent conversations, newest last."""
        return Record(self, "conversations", list[Conversation])

    @property
    def ids(self) -> Record[IdCounter]:
        return Record(self, "ids", IdCounter)

    @property
    def shared_refs(self) -> Record[dict[str, SharedRef]]:
        """The hook before each edit looks for this file by name, in `hooks/guard.py`."""
        return Record(self, "remote", dict[str, SharedRef])

    def turn(self, task: str) -> Record[Turn]:
        return Record(self, f"turns/{task}", Turn)

    @property
    def handoff_digests(self) -> Record[dict[str, str]]:
        """A digest of all that each recent handoff said, by its id. The log has only part of it."""
        return Record(self, "handoff-digests", dict[str, str])

    @property
    def renewal_tried(self) -> Record[float]:
        """When renewing a lease on the remote last failed."""
        return Record(self, "renewal-tried", float)

    @property
    def divergence_approved(self) -> Record[str]:
        """A digest of the newest log entry when a person last let stuck agents go on."""
        return Record(self, "divergence-approved", str)

    @property
    def reviewed(self) -> Record[list[str]]:
        """A digest of each log entry that a person has marked as seen."""
        return Record(self, "reviewed", list[str])

    @property
    def written_by_relay(self) -> Record[dict[str, str]]:
        """A digest of each settings file as one of relay's own commands wrote it."""
        return Record(self, "written", dict[str, str])

    @property
    def left_by_init(self) -> Record[dict[str, str]]:
        """The fingerprint of each file that `init` wrote and could not commit."""
        return Record(self, "left-by-init", dict[str, str])

    @property
    def before_connecting(self) -> Record[dict[str, list[str]]]:
        """For each coding tool's settings file, the keys that the user already had."""
        return Record(self, "before-connecting", dict[str, list[str]])

    @property
    def jobs_folder(self) -> Path:
        """Holds a `testing.job.JobFolder` for each run of the tests."""
        return self.folder / "jobs"

    @property
    def logs_folder(self) -> Path:
        """Test output and other files that are deleted after a day."""
        return self.folder / "logs"

    def new_log(self, name: str) -> Path:
        """The path for a file in the logs folder, which is made if need be."""
        self.create()
        self.logs_folder.mkdir(exist_ok=True)
        return self.logs_folder / name

    @property
    def board_page(self) -> Path:
        return self.folder / "board.html"

    @property
    def landing_lock(self) -> Path:
        return self.folder / "land.lock"
