"""Under `relay run`, have the runner run the gate for an agent.

The tests, installs and commit hooks then get the runner's environment, whatever the agent's tool
passes on to its commands and servers. `engines/run/gate_service.py` is the other side.
"""

import time
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from relay.engines.session.handoff import Handoff
from relay.errors import CommitFailed, Refused, RelayError
from relay.state import requests, typed_json
from relay.state.caller import Caller
from relay.state.deadline import StillRunning, Waiting

T = TypeVar("T")
_ERRORS = {kind.status: kind for kind in (RelayError, Refused, CommitFailed, StillRunning)}


@dataclass(frozen=True)
class GateRequest:
    """With no `handoff`, it is for `verify --gate`. `seconds` is how long the caller can wait."""

    handoff: dict[str, Any] | None
    model: str | None
    session: str
    seconds: float | None


def ask_the_runner(
    caller: Caller, handoff: Handoff | None, waiting: Waiting, kind: type[T]
) -> T | None:
    """The runner's result, of that `kind`; None if no run is at work in the caller's checkout."""
    request = GateRequest(
        handoff=asdict(handoff) if handoff else None,
        model=caller.given_model,
        session=caller.session,
        seconds=waiting.deadline - time.monotonic() if waiting.deadline else None,
    )
    folder = caller.project.run_state.requests_folder(caller.project.root)
    if (answer := requests.ask(folder, typed_json.to_json(request), waiting)) is None:
        return None
    if error := answer.get("error"):
        raise _ERRORS[error["status"]](error["message"], error["fix"])
    result: T = typed_json.from_json(kind, answer["result"])
    return result
