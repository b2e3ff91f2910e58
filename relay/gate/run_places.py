"""Prepare the place in which a job's tests run: the working tree, or a scratch checkout."""

from contextlib import ExitStack
from pathlib import Path

from relay.caching import cached_property
from relay.checkouts import copying, installing
from relay.checkouts.merge_packages import packages_for
from relay.checkouts.supplies import Supplies, supplies_of
from relay.checkouts.task_worktree import equipment_of
from relay.documents.manifest import Manifest
from relay.errors import GitError
from relay.gate.conditions import Conditions
from relay.gate.snapshot import Snapshot
from relay.state.deadline import Waiting
from relay.state.ports import port_of
from relay.state.project import Project
from relay.testing.job import Job
from relay.workspace import files, scratch, scratch_pool
from relay.workspace.checkout import find_checkout
from relay.workspace.stage import Stage


class TestPlaces:
    """The places for the jobs of one snapshot. `close` removes what they have in common."""

    def __init__(self, snapshot: Snapshot, manifest: Manifest, waiting: Waiting) -> None:
        self._snapshot = snapshot
        self._manifest = manifest
        self._waiting = waiting
        self._to_close = ExitStack()
        self._installed: Supplies | None = None
        # Why the dependencies that the base declares could not be installed for a merge.
        self.install_failure = ""

    def is_in_place(self, conditions: Conditions) -> bool:
        snapshot = self._snapshot
        if snapshot.stage is None:
            return True
        is_isolated = snapshot.isolation or snapshot.is_merge or self._manifest.gate.isolate
        return not (conditions.tree or is_isolated)

    @cached_property
    def fingerprints(self) -> tuple[str, ...]:
        """The fingerprints of packages and `.env` files under which a result may be reused.

        The first is today's. A worktree's own counts for its merge too, while neither has changed.
        """
        if self._snapshot.stage is None:
            return ("",)
        own, worktree = self._supplies.fingerprint, self._snapshot.worktree
        equipment = equipment_of(find_checkout(worktree)) if worktree else None
        if equipment and equipment.copied_from == own:
            return own, equipment.as_made
        return (own,)

    def prepare(self, conditions: Conditions) -> Job:
        """Describe the job for the worker, and make its scratch checkout ready if it needs one."""
        snapshot, stage, home = self._snapshot, self._snapshot.stage, self._home
        seed = int(files.digest(snapshot.code_tree)[:4], 16)
        if stage is None or self.is_in_place(conditions):
            return Job(
                conditions.orders,
                root=str(home.root),
                home=str(home.root),
                dirty=snapshot.dirty,
                seed=seed,
                port=port_of(home, home.root),
                supplies=self._supplies.paths if stage else (),
            )
        supplies = self._with_dependencies(stage)
        top = self._scratch_checkout(stage, conditions, supplies)
        # A worktree has been set up already, and passes the result on. A merge has none.
        is_merge = snapshot.is_merge
        return Job(
            orders=conditions.orders,
            root=str(top / stage.prefix),
            home=str(home.root),
            scratch=str(top),
            private_files=supplies.copies,
            setup=self._manifest.gate.setup,
            worktree_setup=self._manifest.worktree_setup if is_merge else (),
            worktree_teardown=self._manifest.worktree_teardown if is_merge else (),
            seed=seed,
            port=port_of(home, top if is_merge else home.root),
            # Any other tree is one of the gate's experiments, and will never be committed.
            tests_only=conditions.tree is not None,
            seconds=conditions.seconds,
        )

    def close(self) -> None:
        self._installed = None
        self._to_close.close()

    @property
    def _home(self) -> Project:
        return self._snapshot.packages_from

    @cached_property
    def _supplies(self) -> Supplies:
        ignored = self._snapshot.ignored
        return supplies_of(
            self._home, ignored.paths, ignored.withheld, link=self._manifest.gate.link
        )

    def _with_dependencies(self, stage: Stage) -> Supplies:
        """Return the supplies for a scratch checkout, having installed a merge's dependencies.

        Nothing is installed for a session, whose checkout has what it has.
        """
        if not self._snapshot.is_merge:
            return self._supplies
        if self._installed is None:
            packages = packages_for(
                self._snapshot.tree, self._home, self._supplies, stage, self._waiting
            )
            self._installed, self.install_failure = self._to_close.enter_context(packages)
        return self._installed

    def _scratch_checkout(self, stage: Stage, conditions: Conditions, supplies: Supplies) -> Path:
        try:
            return self._fill(scratch_pool.take(stage.checkout), stage, conditions, supplies)
        except (GitError, OSError):  # An earlier test may have left it in any state.
            top = scratch_pool.take(stage.checkout, new=True)
            return self._fill(top, stage, conditions, supplies)

    def _fill(self, top: Path, stage: Stage, conditions: Conditions, supplies: Supplies) -> Path:
        snapshot = self._snapshot
        tree = conditions.tree or snapshot.tree
        try:
            packages = supplies.packages_outside(stage, tree)
            scratch.check_out(
                stage, tree, top, snapshot.head, keep=packages, worktree=snapshot.worktree
            )
            copying.supply(supplies, top, packages)
            if supplies.package_maps:
                installing.rewrite_package_maps(supplies, stage, tree, top)
            copying.copy_build_output(self._home.root, top / stage.prefix, conditions.supplied)
        except BaseException:
            scratch_pool.discard(top)
            raise
        return top
