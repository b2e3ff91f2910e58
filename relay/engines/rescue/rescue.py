"""`relay rescue`: what a session that left no handoff was doing."""

from dataclasses import dataclass
from pathlib import Path

from relay.agents.readers import transcripts
from relay.agents.readers.transcripts import Transcript
from relay.engines.rescue import find_transcripts
from relay.engines.rescue.attempts import (
    PastSession,
    fit_to_show,
    most_telling,
    remembered_attempts,
)
from relay.engines.rescue.edited_files import EditedFile, edited_files
from relay.engines.result import Result
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.caller import Caller, assignment
from relay.state.claims import Claim, read_claims
from relay.state.conversations import calling_conversation
from relay.state.location import as_now
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Work
from relay.workspace.files import MEGABYTE

# A briefing must come at once, however long the transcript is.
_BYTES_FOR_A_BRIEFING = 8 * MEGABYTE


@dataclass(frozen=True)
class Rescued(Result):
    """The last session and, if that one edited and ran nothing, the last before it that worked.

    The text in `sessions` and `files` is another agent's, with its secrets removed.
    """

    found: bool
    task: str | None = None
    sessions: tuple[PastSession, ...] = ()
    # The most recently edited first.
    files: tuple[EditedFile, ...] = ()
    # Transcripts that are there, but of which nothing could be made.
    unreadable: tuple[str, ...] = ()


def rescue(
    root: Root, task: str | None = None, *, model: str | None = None, session: str | None = None
) -> Rescued:
    """Give an account of the last session on `task`, from `relay run` or from a transcript."""
    return rescue_for(Caller(open_project(root), model, session), task)


def rescue_for(
    caller: Caller, task: str | None, *, tool: str | None = None, for_briefing: bool = False
) -> Rescued:
    """Find and read the last session on a task, or on the task that the caller seems to mean.

    `tool` is the coding tool that is calling, as `claim_task` takes it.
    """
    project = caller.project
    task = project.task(task).id if task else _task_meant(caller)
    claim = read_claims(project).get(task) if task else None
    work = TaskRecord(project, task).work if task else None
    checkout = _checkout_of(project, claim, work)
    began = work.started if work else 0

    own = calling_conversation(project, tool)
    paths = [*(work.transcripts if work else ()), claim.transcript if claim else ""]
    recorded = find_transcripts.recorded(project, paths, own)
    guessed = []
    # No session has worked on a task that was never claimed, whatever else ran in the folder.
    if not recorded and (task is None or claim or work):
        since = began if for_briefing else 0
        guessed = find_transcripts.by_folder(project, checkout, own, since)

    reading = _Reading(_BYTES_FOR_A_BRIEFING if for_briefing else None)
    sessions = reading.choose([*_others_attempts(project, task), *recorded, *guessed], began)
    guessed_paths = [str(transcript.path) for transcript in guessed]
    if task and any(past.transcript in guessed_paths for past in sessions):
        reading.notices.append(
            f"The transcript was found by its folder, so it may be about other work than {task}."
        )
    edited = [path for past in sessions for path in reversed(past.account.edited)]
    return Rescued(
        found=bool(sessions),
        task=task,
        sessions=tuple(sessions),
        files=edited_files(checkout, edited),
        unreadable=tuple(reading.unreadable),
        notices=tuple(reading.notices),
    )


class _Reading:
    """Reads no more transcripts than it must, and notes what it could not read."""

    def __init__(self, last_bytes: int | None) -> None:
        self.last_bytes = last_bytes
        self.unreadable: list[str] = []
        self.notices: list[str] = []

    def choose(self, sources: list[PastSession | Transcript], began: float) -> list[PastSession]:
        """Return the newest session and, if it edited and ran nothing, a telling earlier one."""
        sessions: list[PastSession] = []
        for source in sorted(sources, key=_last_heard_of, reverse=True):
            if sessions and _last_heard_of(source) < began:
                break
            past = self._read(source) if isinstance(source, Transcript) else source
            if past is None or any(_is_same_session(past, newer) for newer in sessions):
                continue
            sessions.append(past)
            if past.account.has_acted:
                break
        earlier = most_telling(sessions[1:])
        return [sessions[0], earlier] if earlier else sessions[:1]

    def _read(self, transcript: Transcript) -> PastSession | None:
        try:
            reader = transcripts.read(transcript, self.last_bytes) if transcript.folder else None
        except OSError:
            reader = None
        if reader is None or not reader.has_messages:
            self.unreadable.append(str(transcript.path))
            return None
        if find_transcripts.is_asking_now(transcript, reader):
            return None
        if reader.long_lines:
            self.notices.append(f"Records too long to read were skipped: {reader.long_lines:,}.")
        return PastSession(
            agent=transcript.tool,
            when=transcript.modified,
            account=fit_to_show(reader.account),
            transcript=str(transcript.path),
        )


def _last_heard_of(source: PastSession | Transcript) -> float:
    return source.modified if isinstance(source, Transcript) else source.when


def _is_same_session(past: PastSession, other: PastSession) -> bool:
    """Whether two records are of one session, as a run's attempt and its transcript are."""
    if not (past.transcript or other.transcript):
        return False
    return bool(past.account.session) and past.account.session == other.account.session


def _others_attempts(project: Project, task: str | None) -> list[PastSession]:
    """Return the stored attempts at a task, less the one that the caller is itself making."""
    if task is None:
        return []
    attempts = remembered_attempts(project, task)
    assigned = assignment()
    if attempts and assigned and assigned.task == task and not attempts[0].account.is_final:
        return attempts[1:]
    return attempts


def _task_meant(caller: Caller) -> str | None:
    """Return the caller's own task; else one claimed in this checkout; else an abandoned one."""
    queue = Queue(caller.project)
    claims = sorted(queue.claims.values(), key=lambda claim: claim.renewed, reverse=True)
    here = [claim for claim in claims if claim.checkout == str(caller.project.root)]
    abandoned = [claim for claim in claims if claim.expired]
    for claim in (*queue.claims_of(caller), *here, *abandoned):
        return claim.task
    return None


def _checkout_of(project: Project, claim: Claim | None, work: Work | None) -> Path:
    """Return the folder in which the task's work is done, or was."""
    if claim and Path(claim.checkout).is_absolute():
        return Path(claim.checkout)
    if work and work.checkout:
        return Path(as_now(project, work.checkout))
    return project.root
