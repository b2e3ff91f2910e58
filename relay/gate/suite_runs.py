"""Run tests for the gate in a detached worker, join a run under way, or reuse a recent one.

A run is named by a digest of all that its result depends on. So a caller that was cut off finds
its run again by asking for the same thing.
"""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.documents.manifest import Manifest
from relay.errors import Refused, RelayError
from relay.gate.conditions import Conditions
from relay.gate.run_places import TestPlaces
from relay.gate.selection import CREATED_BY_TESTS
from relay.gate.snapshot import Snapshot
from relay.state.deadline import StillRunning, Waiting
from relay.state.run_state import RunState
from relay.testing import environment
from relay.testing.job import JobFolder, live_jobs
from relay.testing.results import FAILED, SuiteResult, met_a_taken_port, outcomes
from relay.testing.worker_process import WorkerProcess
from relay.wording import first_few
from relay.workspace import files, scratch_pool

REUSE_SECONDS = 30 * 60
_KEEP_SECONDS = 24 * 60 * 60
_ATTEMPTS = 3

# The suites' results, and the files that changed during the run and so make it void.
JobResult = tuple[list[SuiteResult], list[str]]


class TestRuns:
    """The runs that are made in judging one snapshot. `close` frees what they share.

    The snapshot is the newest version of some work. If that is named, its older runs are stopped.
    """

    def __init__(
        self, snapshot: Snapshot, manifest: Manifest, waiting: Waiting, name_of_the_work: str = ""
    ) -> None:
        self._snapshot = snapshot
        self._name_of_the_work = name_of_the_work
        self._settings = manifest.gate
        self._waiting = waiting
        self._run_state = snapshot.checkout.run_state
        self.places = TestPlaces(snapshot, manifest, waiting)
        self._worker = WorkerProcess()
        self.used: list[JobFolder] = []
        self._reusable_since = time.time() - REUSE_SECONDS

    def run(self, what: str, conditions: Conditions) -> list[SuiteResult]:
        """Run some orders, or reuse their run, and return one result for each.

        `what` is shown as progress.
        """
        if not conditions.orders:
            return []
        if not self.used:
            self._stop_outdated_runs()
        folder = self._folder_for(what, conditions)
        if folder not in self.used and not self._is_reusable(folder):
            folder.discard_results()
        self.used.append(folder)
        try:
            results, changed = self._results(what, folder, conditions)
            if not changed and _may_be_due_to_another_job(folder, results):
                results, changed = self._results_alone(f"{what}, alone", folder, conditions)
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

    def has_begun(self, what: str, conditions: Conditions) -> bool:
        """Whether `run` would join a run that is under way, or reuse one."""
        folder = self._folder_for(what, conditions)
        return bool(folder.live_worker()) or self._is_reusable(folder)

    def close(self) -> None:
        self._worker.close()
        self.places.close()

    def reuse_nothing(self) -> None:
        """Have every test run anew, since the machine may have changed."""
        self._reusable_since = time.time()

    def cancel(self) -> None:
        for folder in self.used:
            folder.stop_worker()

    def forget(self, keep_first: int = 0) -> None:
        """Delete the results that were used. A red one is never reused: it may be mended."""
        for folder in self.used[keep_first:]:
            shutil.rmtree(folder.path, ignore_errors=True)

    def _stop_outdated_runs(self) -> None:
        """A killed command leaves its run going. One that hangs would hold up every later run."""
        for folder in live_jobs(self._run_state):
            if folder.judges_another_version(self._name_of_the_work, self._snapshot.code_tree):
                self._stop(folder)

    def _stop(self, folder: JobFolder) -> None:
        folder.stop_worker()
        what = "the tests of earlier code, until they stop"
        self._wait(what, time.time(), until=lambda: not folder.live_worker())

    def _folder_for(self, what: str, conditions: Conditions) -> JobFolder:
        """Return the folder of a run, named by all that its result depends on."""
        snapshot, tree = self._snapshot, conditions.tree
        # With the inode, so that results that were copied from elsewhere never count as ours.
        inode = self._run_state.create().stat().st_ino
        variables = environment.lasting_variables()

        def folder(surroundings: object) -> JobFolder:
            key = files.digest(what, conditions.orders, surroundings, variables, inode)
            return JobFolder(self._run_state.jobs_folder / key)

        if self.places.is_in_place(conditions):
            return folder((snapshot.code_tree, self._files_beside_the_tree()))
        if tree is None and snapshot.is_merge and not self._settings.isolate:
            # A fast-forward lands the very tree that `session end` has just tested in place.
            in_place = folder((snapshot.code_tree, []))
            if self._is_reusable(in_place):
                return in_place
        code_tree = snapshot.code_tree_of(tree) if tree else snapshot.code_tree
        return folder((code_tree, self._settings.link, self._settings.setup, conditions.supplied))

    def _files_beside_the_tree(self) -> list[tuple[str, str]]:
        """Return the files that a run in place can see although the commit lacks them."""
        snapshot = self._snapshot
        seen = []
        for path in snapshot.ignored.runner_settings:
            seen.append((path, files.fingerprint(snapshot.checkout.root / path)))
        for path, reason in snapshot.left_out.items():
            if reason != CREATED_BY_TESTS:
                seen.append((path, ""))
        return seen

    def _is_reusable(self, folder: JobFolder) -> bool:
        result = folder.read_results()
        if result is None or _modified(folder.results_path) < self._reusable_since:
            return False
        _, changed = result
        # Not part of the run's name, since tests may write among the packages while they run.
        return not changed and folder.supplies_fingerprint in self.places.fingerprints

    def _results(self, what: str, folder: JobFolder, conditions: Conditions) -> JobResult:
        # Another caller may share this job, be told red, and delete it before we have read it.
        for _ in range(_ATTEMPTS):
            with self._turn_to_start(what):
                is_our_own = self._start_unless_there(folder, conditions)
            if result := self._wait_for_results(what, folder):
                return result
            if is_our_own and folder.path.exists():
                break
        raise _no_result(folder)

    def _results_alone(self, what: str, folder: JobFolder, conditions: Conditions) -> JobResult:
        """Run a job again, while no other of this clone's can use its port or its database."""
        with self._turn_to_start(what):
            self._wait(what, time.time(), until=lambda: not live_jobs(self._run_state))
            folder.discard_results()
            self._start_unless_there(folder, conditions)
            folder.mark_as_alone()
            if result := self._wait_for_results(what, folder):
                return result
        raise _no_result(folder)

    @contextmanager
    def _turn_to_start(self, what: str) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self._run_state.jobs_folder.mkdir(exist_ok=True)
        lock = FileLock(self._run_state.jobs_folder / "lock")

        def has_the_lock() -> bool:
            with suppress(Timeout):
                lock.acquire(timeout=1)
            return lock.is_locked

        self._wait(f"{what}, after another job's", time.time(), until=has_the_lock)
        try:
            yield
        finally:
            lock.release()

    def _start_unless_there(self, folder: JobFolder, conditions: Conditions) -> bool:
        """Start a job that has neither results nor a worker, and return whether it was so."""
        _delete_old_runs(self._run_state)
        if folder.results_path.exists() or folder.live_worker():
            return False
        job = self.places.prepare(conditions)
        try:
            folder.write_job(job, self.places.fingerprints[0])
            folder.note_what_it_judges(self._name_of_the_work, self._snapshot.code_tree)
            folder.note_company(live_jobs(self._run_state))
            self._worker.start(folder)
        except BaseException:
            if job.scratch:
                scratch_pool.give_back(Path(job.scratch))
            raise
        return True

    def _wait_for_results(self, what: str, folder: JobFolder) -> JobResult | None:
        self._wait(what, _modified(folder.pid_path), until=lambda: not folder.live_worker())
        if (result := folder.read_results()) is None:
            self._worker.close()  # It may still be at work on a job whose folder is gone.
        return result

    def _wait(self, what: str, started: float, *, until: Callable[[], bool]) -> None:
        last_reported = None
        while not until():
            self._waiting.stop_if_cancelled()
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


def _may_be_due_to_another_job(folder: JobFolder, results: list[SuiteResult]) -> bool:
    has_failed = outcomes(results, FAILED) or any(result.problem for result in results)
    if not has_failed or folder.was_alone:
        return False
    return folder.had_company or met_a_taken_port(results)


def _no_result(folder: JobFolder) -> RelayError:
    errors = (files.read_bytes(folder.errors_path) or b"").decode(errors="replace")
    last_line = errors.strip().rpartition("\n")[2]
    return RelayError(
        f"The test worker stopped without a result. {last_line}".strip(), "Repeat the command."
    )


def _delete_old_runs(run_state: RunState) -> None:
    for path in (*run_state.jobs_folder.glob("*"), *run_state.logs_folder.glob("*")):
        if path.name != "lock" and time.time() - _modified(path) > _KEEP_SECONDS:
            files.remove_tree(path)


def _modified(path: Path) -> float:
    """Return when a file was last written, or the present time if it is not there."""
    try:
        return path.stat().st_mtime
    except OSError:
        return time.time()
