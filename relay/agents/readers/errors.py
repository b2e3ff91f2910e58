"""Tell the cause of an error that a tool reported. Never pass the model's words to this."""

import re

from relay import secrets
from relay.agents.account import Cause, ToolError
from relay.agents.readers.reset_times import reset_time
from relay.agents.readers.values import beginning

_LONGEST_MESSAGE = 500
_STATUS = r"(?:\bstatus(?: code)?|\bHTTP|API Error|\"code\\?\")[: ]{1,3}([45]\d\d)\b"
# The first that matches wins.
_WORDINGS: tuple[tuple[Cause, str], ...] = (
    (
        "overflow",
        r"(prompt|input) is too long|context.(window|length)|input token count"
        r"|maximum number of tokens",
    ),
    (
        "limit",
        r"(usage|rate|session|weekly|spend).limit|hit your .{0,30}limit|quota|credit balance"
        r"|out of (credits|extra usage)|too many requests|exhausted your|resource.{1,10}exhausted"
        r"|spend(ing)? cap",
    ),
    (
        "unserved",
        r"upgrade to plus|client is no longer supported|model.?not.?found"
        r"|\bmodels?\b.{0,80} (does not exist|(is|was) not (found|supported|available))",
    ),
    (
        "login",
        r"api.key|unauthori[sz]ed|authenticat|/login|(log|sign)(ged|ed)? ?in\b|credentials"
        r"|(access|refresh|oauth) token",
    ),
    (
        "outage",
        r"high demand|overloaded|at capacity|internal (server )?error|server.(had an )?error"
        r"|service.{1,15}unavailable|bad gateway|connection|(unable to|cannot) connect|network"
        r"|disconnected|error sending request|fetch failed|timed out|socket|reconnecting"
        r"|\bE(CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN)\b",
    ),
)


def tool_error(
    message: str,
    *,
    status: int | None = None,
    cause: Cause | None = None,
    resets_at: float | None = None,
    when: float | None = None,
) -> ToolError:
    """Return an error with its cause and reset time. `when` it happened is now, unless given."""
    message = beginning(message)
    cause = cause or _cause(message, status)
    if cause != "limit":
        resets_at = None
    elif resets_at is None:
        resets_at = reset_time(message, when)
    shown = " ".join(secrets.redact_freely(message).split())[:_LONGEST_MESSAGE]
    return ToolError(cause=cause, message=shown or "The tool gave no reason.", resets_at=resets_at)


def _cause(message: str, status: int | None) -> Cause:
    if status is None and (stated := re.search(_STATUS, message)):
        status = int(stated[1])
    if status in (402, 429):
        return "limit"
    if status == 401:
        return "login"
    if status and (status == 408 or status >= 500):
        return "outage"
    for cause, pattern in _WORDINGS:
        if re.search(pattern, message, re.IGNORECASE):
            return cause
    return "login" if status == 403 else "other"
