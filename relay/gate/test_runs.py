"""Runs jobs in detached workers, attaches to those under way, and reuses their results."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from relay.documents.manifest import GateSettings
from relay.errors import Refused, RelayError
from relay.gate.snapshot import Snapshot
from relay.state.project import Project
from relay.state.waiting import Waiting
from relay.testing.job import Job, JobFolder, Order
from relay.testing.results import SuiteResult
from relay.wording import first_few
from relay.workspace import files, process, scratch

REUSE_SECONDS = 30 * 60
_KEEP_SECONDS = 24 * 60 * 60


class StillRunning(RelayError):
    """The caller's patience ran out. The same call again attaches to the run."""

    status = "running"


@dataclass
class Bench:
    project: Project
    snapshot: Snapshot
    settings: GateSettings
    waiting: Waiting
    used: list[JobFolder] = field(default_factory=list)

    def run(self, what: str, orders: Sequence[Order], tree: str | None = None) -> list[SuiteResult]:
        """Run the orders on the snapshot, or on another tree in a scratch checkout."""
        if not orders:
            return []
        run_dir = self.project.run_state.create()
        # With the folder's inode, so that results copied from elsewhere are never taken for ours.
        key = files.digest(what, orders, self._conditions(tree), run_dir.stat().st_ino)
        folder = JobFolder(run_dir / "jobs" / key)
        self.used.append(folder)
        try:
            results, changed = self._await(what, folder, orders, tree)
        except KeyboardInterrupt:
            self.cancel()
            raise
        if changed:
            self.forget()
            raise Refused(
                f"The run is void: {first_few(changed)} changed while the tests ran.",
                "Repeat the command and leave the files alone meanwhile. If the tests themselves "
                "change them, set gate.isolate in the manifest.",
            )
        return results

    def cancel(self) -> None:
        for pid in filter(None, (folder.live_worker() for folder in self.used)):
            process.kill_group(pid, gently=True)

    def forget(self, after: int = 0) -> None:
        """Drop the results that were used: only a green verdict may be given again."""
        for folder in self.used[after:]:
            shutil.rmtree(folder.path, ignore_errors=True)

    def _conditions(self, tree: str | None) -> object:
        """All that a result depends on, so that it is given again only for the very same."""
        snapshot, settings = self.snapshot, self.settings
        if self._runs_in_place(tree):
            ignored = [
                (one, files.fingerprint(self.project.root / one))
                for one in snapshot.hidden_settings
            ]
            return snapshot.code_tree, ignored
        code = snapshot.code_tree_of(tree) if tree else snapshot.code_tree
        return code, settings.link, settings.setup

    def _runs_in_place(self, tree: str | None) -> bool:
        snapshot = self.snapshot
        is_apart = tree or snapshot.isolation or snapshot.isolate or self.settings.isolate
        return snapshot.stage is None or not is_apart

    def _await(
        self, what: str, folder: JobFolder, orders: Sequence[Order], tree: str | None
    ) -> tuple[list[SuiteResult], list[str]]:
        from filelock import FileLock

        # A caller that shares this job may be told red, and drop it, before we have read it.
        for _ in range(3):
            folder.path.parent.mkdir(exist_ok=True)
            with FileLock(folder.path.parent / "lock"):
                _sweep(self.project.run_state.folder, folder)
                is_new = not folder.results_path.exists() and not folder.live_worker()
                if is_new:
                    folder.write_job(self._prepare(orders, tree))
                    command, cwd = process.own_module("relay.testing.worker")
                    worker = process.detach([*command, str(folder.path)], cwd, folder.errors_path)
                    folder.record_worker(worker.pid)
            started, reported = _modified(folder.pid_path), -1
            while folder.live_worker() and not (is_new and worker.poll() is not None):
                if (elapsed := int(time.time() - started)) != reported:
                    self.waiting.progress(f"{what}: {(reported := elapsed)} s")
                if self.waiting.deadline and time.monotonic() > self.waiting.deadline:
                    raise StillRunning(
                        f"Still running {what}, after {elapsed} seconds. Nothing is decided yet.",
                        "Change no file, and repeat this very call: it attaches to the same run.",
                    )
                time.sleep(0.01)
            if outcome := folder.read_results():
                return outcome
            if is_new and folder.path.exists():
                break
        said = (files.read_bytes(folder.errors_path) or b"").decode(errors="replace").strip()
        raise RelayError(
            f"The test worker stopped without a result. {said.rpartition(chr(10))[2]}".strip(),
            "Repeat the command.",
        )

    def _prepare(self, orders: Sequence[Order], tree: str | None) -> Job:
        snapshot, home = self.snapshot, self.project.root
        if (stage := snapshot.stage) is None or self._runs_in_place(tree):
            return Job(tuple(orders), str(home), str(home), dirty=snapshot.dirty)
        top = scratch.check_out(stage, tree or snapshot.tree, snapshot.head, snapshot.worktree)
        lent = [stage.prefix + path for path in (*snapshot.lendable, *self.settings.link)]
        above = [
            one.relative_to(stage.checkout.top) for one in home.parents[: stage.prefix.count("/")]
        ]
        scratch.lend(
            stage.checkout.top, top, [*lent, *(str(one / "node_modules") for one in above)]
        )
        root = top / stage.prefix
        return Job(tuple(orders), str(root), str(home), str(top), self.settings.setup)


def _sweep(run_dir: Path, wanted: JobFolder) -> None:
    now = time.time()
    if wanted.results_path.exists() and now - _modified(wanted.results_path) > REUSE_SECONDS:
        wanted.results_path.unlink()
        wanted.pid_path.unlink(missing_ok=True)
    for path in (*run_dir.glob("jobs/*/"), *run_dir.glob("logs/*")):
        if now - _modified(path) > _KEEP_SECONDS and path.name != "lock":
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return time.time()
