"""Run tests for the gate in a detached worker, join a run under way, or reuse a recent one.

A run is named by a digest of all that its result depends on. So a caller that was cut off finds
its run again by asking for the same thing.
"""

import shutil
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay.documents.acceptance import Acceptance
from relay.documents.manifest import GateSettings, Suite
from relay.errors import Refused, RelayError
from relay.gate.selection import CREATED_BY_TESTS
from relay.gate.snapshot import Snapshot
from relay.state.run_state import RunState
from relay.state.waiting import Waiting
from relay.testing.job import Job, JobFolder, Order
from relay.testing.results import SuiteResult
from relay.testing.suites import can_select_files, owns
from relay.wording import first_few
from relay.workspace import files, process, scratch
from relay.workspace.process import shell_command

REUSE_SECONDS = 30 * 60
_KEEP_SECONDS = 24 * 60 * 60
# With more files than this, the command line could be too long, so the whole suite runs.
_MOST_FILES_SELECTED = 200
_ATTEMPTS = 3

# The suites' results, and the files that changed during the run and so make it void.
JobResult = tuple[list[SuiteResult], list[str]]


class StillRunning(RelayError):
    """The caller's patience ran out. The same call again attaches to the run."""

    status = "running"


@dataclass(frozen=True)
class Conditions:
    """What to run: on the snapshot, or else on another `tree` in a scratch checkout.

    That checkout is given copies of the ignored paths in `supplied`. With `seconds`, all
    orders together get that long.
    """

    orders: tuple[Order, ...]
    tree: str | None = None
    supplied: tuple[str, ...] = ()
    seconds: float | None = None


def orders_for(suites: Sequence[Suite], paths: Iterable[str]) -> list[Order]:
    """The least that runs these test files. An empty path stands for an unknown file."""
    wanted = sorted(set(paths))
    orders = []
    for suite in suites:
        own = tuple(path for path in wanted if not path or owns(suite, path))
        if not own:
            continue
        if can_select_files(suite) and all(own) and len(own) <= _MOST_FILES_SELECTED:
            orders.append(Order(suite, own))
        else:
            orders.append(Order(suite))
    return orders


def orders_by_name(suites: Sequence[Suite], paths: Iterable[str]) -> list[Order]:
    """Run test files that the suites leave out, where a runner can be given their names."""
    orders = orders_for(suites, paths)
    return [Order(order.suite, order.only, by_name=True) for order in orders if order.only]


def orders_for_commands(acceptances: Iterable[Acceptance]) -> list[Order]:
    """An acceptance that is a command runs as a suite of its own, named after that command."""
    commands = dict.fromkeys(acceptance.command for acceptance in acceptances)
    return [Order(Suite(line, tuple(shell_command(line)))) for line in commands if line]


class TestRuns:
    """The runs that are made in judging one snapshot."""

    def __init__(self, snapshot: Snapshot, settings: GateSettings, waiting: Waiting) -> None:
        self._snapshot = snapshot
        self._settings = settings
        self._waiting = waiting
        self._run_state = snapshot.checkout.run_state
        self.used: list[JobFolder] = []

    def run(self, what: str, conditions: Conditions) -> list[SuiteResult]:
        """One result for each order. `what` is shown as progress."""
        if not conditions.orders:
            return []
        folder = self._folder_for(what, conditions)
        self.used.append(folder)
        try:
            results, changed = self._results(what, folder, conditions)
        except KeyboardInterrupt:
            self.cancel()
            raise
        if changed:
            self.forget()
            raise Refused(
                f"The run is void: {first_few(changed)} changed while the tests ran.",
                "Repeat the command and leave the files alone meanwhile; that also takes in what a "
                "build wrote. If the tests always change them, set gate.isolate in the manifest.",
            )
        return results

    def cancel(self) -> None:
        for folder in self.used:
            if worker := folder.live_worker():
                process.kill_group(worker, gently=True)

    def forget(self, keep_first: int = 0) -> None:
        """Delete the results that were used. A red one is never reused: it may be mended."""
        for folder in self.used[keep_first:]:
            shutil.rmtree(folder.path, ignore_errors=True)

    def _folder_for(self, what: str, conditions: Conditions) -> JobFolder:
        snapshot, tree = self._snapshot, conditions.tree
        # With the inode, so that results that were copied from elsewhere never count as ours.
        inode = self._run_state.create().stat().st_ino

        def folder(surroundings: object) -> JobFolder:
            key = files.digest(what, conditions.orders, surroundings, inode)
            return JobFolder(self._run_state.jobs_folder / key)

        if self._runs_in_place(tree):
            return folder((snapshot.code_tree, self._files_beside_the_tree()))
        if tree is None and snapshot.is_merge and not self._settings.isolate:
            # A fast-forward lands the very tree that `session end` has just tested in place.
            in_place = folder((snapshot.code_tree, []))
            if _is_reusable(in_place):
                return in_place
        code_tree = snapshot.code_tree_of(tree) if tree else snapshot.code_tree
        return folder((code_tree, self._settings.link, self._settings.setup, conditions.supplied))

    def _files_beside_the_tree(self) -> list[tuple[str, str]]:
        """The files that a run in place can see although the commit lacks them, as they stand."""
        snapshot = self._snapshot
        seen = []
        for path in snapshot.ignored.runner_settings:
            seen.append((path, files.fingerprint(snapshot.checkout.root / path)))
        for path, reason in snapshot.left_out.items():
            if reason != CREATED_BY_TESTS:
                seen.append((path, ""))
        return seen

    def _runs_in_place(self, tree: str | None) -> bool:
        snapshot = self._snapshot
        if snapshot.stage is None:
            return True
        return not (tree or snapshot.isolation or snapshot.is_merge or self._settings.isolate)

    def _results(self, what: str, folder: JobFolder, conditions: Conditions) -> JobResult:
        # Another caller may share this job, be told red, and delete it before we have read it.
        for _ in range(_ATTEMPTS):
            own_worker = self._start_unless_there(folder, conditions)
            self._wait(what, folder, own_worker)
            if result := folder.read_results():
                return result
            if own_worker and folder.path.exists():
                break
        errors = (files.read_bytes(folder.errors_path) or b"").decode(errors="replace")
        last_line = errors.strip().rpartition("\n")[2]
        raise RelayError(
            f"The test worker stopped without a result. {last_line}".strip(), "Repeat the command."
        )

    def _start_unless_there(
        self, folder: JobFolder, conditions: Conditions
    ) -> "subprocess.Popen[bytes] | None":
        from filelock import FileLock

        self._run_state.jobs_folder.mkdir(exist_ok=True)
        with FileLock(self._run_state.jobs_folder / "lock"):
            _delete_old_runs(self._run_state, folder)
            if folder.results_path.exists() or folder.live_worker():
                return None
            folder.write_job(self._prepare(conditions))
            command, cwd = process.own_module("relay.testing.worker")
            worker = process.detach([*command, str(folder.path)], cwd, folder.errors_path)
            folder.record_worker(worker.pid)
            return worker

    def _wait(
        self, what: str, folder: JobFolder, own_worker: "subprocess.Popen[bytes] | None"
    ) -> None:
        started, last_reported = _modified(folder.pid_path), None
        while _is_at_work(folder, own_worker):
            seconds = int(time.time() - started)
            if seconds != last_reported:
                self._waiting.progress(f"{what}: {seconds} s")
                last_reported = seconds
            if self._waiting.deadline and time.monotonic() > self._waiting.deadline:
                raise StillRunning(
                    f"Still running {what}, after {seconds} seconds. Nothing is decided yet.",
                    "Change no file, and repeat this very call: it attaches to the same run.",
                )
            time.sleep(0.01)

    def _prepare(self, conditions: Conditions) -> Job:
        """Describe the job for the worker, and make its scratch checkout if it needs one."""
        snapshot, stage = self._snapshot, self._snapshot.stage
        home, tree = str(snapshot.checkout.root), conditions.tree
        seed = int(files.digest(snapshot.code_tree)[:4], 16)
        if stage is None or self._runs_in_place(tree):
            return Job(conditions.orders, root=home, home=home, dirty=snapshot.dirty, seed=seed)
        top = scratch.check_out(stage, tree or snapshot.tree, snapshot.head, snapshot.worktree)
        lent = [stage.prefix + path for path in (*snapshot.ignored.lendable, *self._settings.link)]
        # In a monorepo, Node also finds packages in the folders above the project.
        for folder in Path(stage.prefix).parents:
            lent.append(str(folder / "node_modules"))
        scratch.lend(stage.checkout.top, top, lent)
        scratch.supply(snapshot.checkout.root, top / stage.prefix, conditions.supplied)
        return Job(
            orders=conditions.orders,
            root=str(top / stage.prefix),
            home=home,
            scratch=str(top),
            setup=self._settings.setup,
            seed=seed,
            # Any other tree is one of the gate's experiments, and will never be committed.
            tests_only=tree is not None,
            seconds=conditions.seconds,
        )


def _is_at_work(folder: JobFolder, own_worker: "subprocess.Popen[bytes] | None") -> bool:
    if own_worker is None:
        return bool(folder.live_worker())
    # A child of ours that has died counts as a process until it is polled.
    return own_worker.poll() is None and not folder.results_path.exists()


def _is_reusable(folder: JobFolder) -> bool:
    result = folder.read_results()
    if result is None or _age(folder.results_path) > REUSE_SECONDS:
        return False
    _, changed = result
    return not changed


def _delete_old_runs(run_state: RunState, wanted: JobFolder) -> None:
    if _age(wanted.results_path) > REUSE_SECONDS:
        wanted.results_path.unlink()
        wanted.pid_path.unlink(missing_ok=True)
    for path in (*run_state.jobs_folder.glob("*"), *run_state.logs_folder.glob("*")):
        if path.name == "lock" or _age(path) <= _KEEP_SECONDS:
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _age(path: Path) -> float:
    return time.time() - _modified(path)


def _modified(path: Path) -> float:
    """When a file was last written; now, if it is not there."""
    try:
        return path.stat().st_mtime
    except OSError:
        return time.time()
