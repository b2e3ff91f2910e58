"""The ways in which a handoff is stopped: refused, red, or held for a person."""

import shlex
from dataclasses import asdict, dataclass, replace

from relay import secrets
from relay.documents.globs import matcher
from relay.engines.session.context import Ending
from relay.engines.session.handoff import Ended
from relay.engines.session.park import remember_failures
from relay.errors import Refused
from relay.gate.candidate import Case
from relay.gate.snapshot import ALREADY_DIRTY, IN_A_SUBMODULE, Snapshot
from relay.gate.verdict import Failure, Hold
from relay.state import ownership
from relay.state.held import write_held
from relay.state.queue import Queue
from relay.state.run_records import Held
from relay.state.survey import is_source
from relay.wording import first_few
from relay.workspace.files import fingerprint

_WAY_OUT = 'If you cannot, leave a handoff with --blocked "why" or --park in place of --done.'


@dataclass(frozen=True)
class Approval:
    """A person accepts these reasons for holding, for what they were shown and nothing else.

    That is a whole `tree` or, where HEAD may have moved since, the `files` with their fingerprints.
    """

    by: str
    reasons: tuple[str, ...]
    tree: str = ""
    files: dict[str, str] | None = None

    @property
    def paths(self) -> frozenset[str] | None:
        return None if self.files is None else frozenset(self.files)

    def pinned_to_files(self, snapshot: Snapshot) -> "Approval":
        """Refuse a snapshot that is not what was shown. From here on, go by its files."""
        if snapshot.stage is None and self.tree == snapshot.code_tree:
            return self
        if self.files is None:
            is_same = self.tree == snapshot.code_tree
        else:
            is_same = snapshot.fingerprints.keys() <= self.files.keys() and all(
                fingerprint(snapshot.project.root / path) == shown
                for path, shown in self.files.items()
            )
        if not is_same:
            raise changed_since_held()
        return replace(self, files=self.files or snapshot.fingerprints)


def changed_since_held() -> Refused:
    return Refused(
        "The files have changed since this was held, and an approval covers one tree only.",
        "Run `relay session end` again, then `relay approve` if it is still held.",
    )


def require_no_conflicts(case: Case) -> None:
    if case.snapshot.status and (paths := case.snapshot.status.unmerged):
        raise Refused(
            f"git lists an unresolved conflict in {first_few(list(paths))}.",
            f"Resolve it, run `git add -- {shlex.join(paths[:20])}`, then repeat the command. "
            f"{_WAY_OUT}",
        )


def require_some_code(ending: Ending, case: Case) -> None:
    if not ending.handoff.done or case.baseline is None:
        return
    reasons = case.snapshot.left_out.items()
    submodules = [path for path, reason in reasons if reason == IN_A_SUBMODULE]
    unexcused = [path for path in submodules if not matcher(tuple(ending.handoff.exclude))(path)]
    if unexcused and all(map(case.project.is_document, case.baseline.changed)):
        raise Refused(
            f"The commit would hold no work: the edits inside {first_few(unexcused)} are not "
            "committed in that submodule.",
            "Commit them there, then repeat the command. If they are not yours, name the "
            "submodule with --exclude.",
        )
    code = [path for path, reason in reasons if reason == ALREADY_DIRTY and is_source(path)]
    if code and not any(
        is_source(p) and not case.protection.kind(p) for p in case.baseline.changed
    ):
        raise Refused(
            f"The commit would hold no code: {first_few(code)} had already been changed when "
            "the work began, so relay takes that for someone else's.",
            "If it is yours, add --all. If it is not, name it with --exclude.",
        )


def require_ownership(ending: Ending, case: Case) -> None:
    if (baseline := case.baseline) is None:
        return
    manifest, queue = baseline.manifest or ending.project.manifest, Queue(ending.project)
    found = ownership.breaches(
        queue, manifest, ending.claim, ending.model, baseline.stage, baseline.changes
    )
    if broken := list(found):
        fix = f"Undo those changes, or leave them out with --exclude. {_WAY_OUT}"
        raise Refused(f"{'; '.join(broken[:5])}.", fix)


def red(ending: Ending, case: Case, failure: Failure) -> Ended:
    remember_failures(ending, case.snapshot.code_tree, failure)
    return Ended(
        ending.task_id,
        left_out=case.snapshot.left_out,
        failure=failure,
        status="red",
        message=f"{'; '.join(failure.reasons)}.",
        fix=f"{failure.fix} {_WAY_OUT}",
    )


def held(
    ending: Ending, case: Case, holds: tuple[Hold, ...], approval: Approval | None
) -> Ended | None:
    baseline, approved = case.baseline, approval.reasons if approval else ()
    guard = ((baseline and baseline.manifest) or case.project.manifest).gate.guard
    open_holds = [h for h in holds if (h.firm or guard == "hold") and h.reason not in approved]
    if not open_holds:
        return None
    reasons, diff = [hold.reason for hold in open_holds], _diff_of(case, open_holds)
    record = Held(
        name=ending.name,
        handoff=asdict(ending.handoff),
        model=ending.model,
        session=ending.caller.session,
        checkout=str(ending.project.root),
        tree=case.snapshot.code_tree,
        reasons=reasons,
        diff=diff,
        approved=list(approved),
        files=_fingerprints(case, holds),
    )
    write_held(ending.project, record)
    command = " ".join(filter(None, ("relay approve", ending.task_id)))
    return Ended(
        ending.task_id,
        holds=tuple(reasons),
        diff=diff,
        status="held",
        message=f"{'; '.join(reasons)}.",
        fix=f"If that is intended, ask a person to run `{command}`; never run it yourself. "
        f"Otherwise undo it and repeat the command. {_WAY_OUT}",
    )


def _fingerprints(case: Case, holds: tuple[Hold, ...]) -> dict[str, str]:
    """Of the files that would be committed, and of the held ones that already are."""
    snapshot = case.snapshot
    committed = {path for hold in holds for path in hold.paths} - snapshot.dirty.keys()
    return {
        path: fingerprint(case.project.root / path) for path in committed
    } | snapshot.fingerprints


def _diff_of(case: Case, holds: list[Hold]) -> str:
    paths = list(dict.fromkeys(path for hold in holds for path in hold.paths))[:200]
    paths = [path for path in paths if not secrets.has_secret_name(path)]
    if case.baseline is None or not paths:
        return ""
    return secrets.redact(case.baseline.stage.diff(case.baseline.commit, case.snapshot.tree, paths))
