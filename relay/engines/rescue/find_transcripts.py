"""Choose the transcripts that a rescue may read: this project's, and never the caller's own."""

import os
import re
import time
from itertools import islice
from pathlib import Path

from relay.agents.readers import transcripts
from relay.agents.readers.transcripts import Transcript
from relay.agents.readers.transcripts.base import TranscriptReader
from relay.state import layout
from relay.state.project import Project
from relay.state.run_records import Conversation

_MOST_CANDIDATES = 6
# A call that asks relay for a rescue or a briefing, from the shell or over MCP.
_ASKING = r"relay[ _](rescue|session[ _]start)\b"
_LONGEST_ASKING_SECONDS = 120


def recorded(project: Project, paths: list[str], own: Conversation | None) -> list[Transcript]:
    """Return the transcripts at the paths that hooks gave, if they are this project's.

    The caller's own is left out.
    """
    found = []
    for path in dict.fromkeys(filter(None, paths)):
        transcript = transcripts.at_path(Path(path))
        if transcript is None or _is_own(transcript, own):
            continue
        if not transcript.folder or _checkout_around(project, transcript.folder):
            found.append(transcript)
    return found


def by_folder(
    project: Project, checkout: Path, own: Conversation | None, since: float
) -> list[Transcript]:
    """Return the newest few transcripts of other sessions that were started in a checkout."""

    def is_wanted(transcript: Transcript) -> bool:
        if _is_own(transcript, own):
            return False
        return not transcript.folder or _checkout_around(project, transcript.folder) == checkout

    return list(islice(filter(is_wanted, transcripts.near(checkout, since)), _MOST_CANDIDATES))


def is_asking_now(transcript: Transcript, reader: TranscriptReader) -> bool:
    """Whether a transcript is the caller's own, since it ends in an open call to relay.

    Not every tool tells its session's id, but each records a call before making it.
    """
    is_fresh = time.time() - transcript.modified < _LONGEST_ASKING_SECONDS
    if not is_fresh or reader.account.error:
        return False
    return any(re.search(_ASKING, call) for call in reader.unanswered_calls())


def _is_own(transcript: Transcript, own: Conversation | None) -> bool:
    if own is None:
        return False
    if own.id and (own.id == transcript.session or own.id in transcript.path.name):
        return True
    return own.transcript == str(transcript.path)


def _checkout_around(project: Project, folder: str) -> Path | None:
    """Return the checkout of this project in which a folder lies.

    None if there is none, or if the folder is in another project within it.
    """
    if "\0" in folder or not Path(folder).is_absolute():
        return None
    roots = {project.root, project.main_root}
    if project.checkout:
        below_top = project.root.relative_to(project.checkout.top)
        roots.update(worktree.top / below_top for worktree in project.checkout.linked_worktrees())
    try:
        real = Path(os.path.realpath(folder))
        for candidate in (real, *real.parents):
            if candidate in roots:
                return candidate
            if (candidate / ".git").exists() or (candidate / layout.MANIFEST).exists():
                return None
    except (OSError, ValueError):
        return None
    return None
