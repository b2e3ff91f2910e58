"""The words that tools and people use for the state of a task."""

from typing import NamedTuple

from relay.documents.foreign import Found
from relay.documents.foreign.values import as_keyword, as_text
from relay.documents.tasks import DONE, DROPPED, OPEN


class State(NamedTuple):
    """relay's mark for a task, and the reason if it is open but must not be started."""

    mark: str
    blocked: str = ""


_OPEN = (
    "open, to do, todo, pending, new, ready, planned, backlog, not started, not begun, not done, "
    "incomplete, failing, failed, in progress, inprogress, under way, underway, ongoing, doing, "
    "wip, started, active, current, working, being worked on, hooked, queued, partial, partially, "
    "partly, review, in review, testing, 待办, 未开始, 未完成, 进行中"
)
_WAITING = (
    "blocked, deferred, postponed, paused, on hold, waiting, someday, icebox, draft, pinned, "
    "阻塞, 暂缓"
)
_DONE = "done, closed, complete, completed, finished, resolved, passed, passing, 完成, 已完成"
_DROPPED = (
    "dropped, cancelled, canceled, deleted, removed, tombstone, wont do, wontdo, wont fix, "
    "wontfix, not doing, rejected, abandoned, skipped, obsolete, superseded, duplicate, archived, "
    "取消, 已取消"
)


def _vocabulary() -> dict[str, State]:
    states = {}
    for words, mark in ((_OPEN, OPEN), (_DONE, DONE), (_DROPPED, DROPPED)):
        for word in words.split(", "):
            states[word] = State(mark)
    for word in _WAITING.split(", "):
        states[word] = State(OPEN, blocked=word.capitalize())
    return states


_STATES = _vocabulary()


def state_named(status: str) -> State | None:
    """The state that the whole text names, however it is spelled or decorated."""
    return _STATES.get(as_keyword(status))


def state_at_start(text: str) -> State | None:
    """The state that the text's first few words name."""
    words = as_keyword(text).split()
    for count in (3, 2, 1):
        if state := _STATES.get(" ".join(words[:count])):
            return state
    return None


def read_status(value: object, tool: str, found: Found) -> State:
    """The state for a tool's status. An unknown one is open, and `found` gets a notice of it."""
    status = as_text(value)
    state = state_named(status)
    if state is None:
        if status:
            found.notices.append(f"The status {status[:40]!r} in {tool} was read as open.")
        return State(OPEN)
    if state.blocked:
        return State(OPEN, blocked=f"{state.blocked} in {tool}")
    return state
