"""Ask a reviewer or a planner for its answer, in a throwaway checkout and in a few tries."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from relay.checkouts.throwaway import throwaway_checkout
from relay.engines.run.agent import Agent, Commission
from relay.engines.run.attempt import Attempt, make_attempt, one_line
from relay.engines.run.availability import clock_time
from relay.engines.run.context import Run
from relay.engines.run.report import WHY_STOPPED
from relay.engines.run.watch import Watch
from relay.state.caller import Role

T = TypeVar("T")

_TRIES_EACH = 2


class NoAnswer(Exception):
    """No usable answer was given, for the reason in the message."""


@dataclass(frozen=True, kw_only=True)
class Consultation(Generic[T]):
    """What to ask, on a checkout of which commit, and how to read the answer from that folder."""

    role: Role
    task: str
    title: str
    commit: str
    prompt: str
    # It is called on each new checkout, before the agent starts.
    set_up: Callable[[Path], None]
    # It raises NoAnswer, with words that can follow the agent's name.
    read: Callable[[Path], T]
    say: Callable[[str], None]


def consult(run: Run, agents: Sequence[Agent], consultation: Consultation[T]) -> tuple[Agent, T]:
    """Return the first usable answer, and who gave it. Raise NoAnswer if there is none.

    A failure pauses no tool, since it may be fit for other work. A usage limit does, and is no try.
    """
    failures: Counter[Agent] = Counter()
    last_failure = ""
    role, name = consultation.role, consultation.task or consultation.role
    while left := [agent for agent in agents if failures[agent] < _TRIES_EACH]:
        agent = _wait_for_one_of(run, left, consultation)
        try:
            return agent, _ask(run, agent, consultation)
        except _AtALimit:
            pause = f"{agent.name} is {run.availability.describe(agent)}"
            run.say(pause)
            run.chronicle.came_of_it(name, role, f"gave no answer; {pause}")
        except NoAnswer as failure:
            failures[agent] += 1
            last_failure = run.without_secrets(f"{agent.name} {failure}")
            consultation.say(last_failure)
            run.chronicle.came_of_it(name, role, "gave no usable answer")
    raise NoAnswer(last_failure)


class _AtALimit(Exception):
    """The agent has met a usage limit, and is now paused."""


def _wait_for_one_of(run: Run, agents: Sequence[Agent], consultation: Consultation[T]) -> Agent:
    announced = 0.0
    while not (stopped := run.must_stop()):
        if agent := next((one for one in agents if not run.availability.limit_of(one)), None):
            return agent
        lifts = min(map(run.availability.limit_of, agents))
        run.messages.all_are_paused(agents, consultation.role, lifts)
        if not run.options.wait or lifts == math.inf:
            raise NoAnswer(f"{agents[0].name} is at its usage limit")
        if lifts != announced:
            consultation.say(f"waiting for a usage limit to lift at {clock_time(lifts)}")
            announced = lifts
        run.sleep_towards(lifts)
    raise NoAnswer(WHY_STOPPED[stopped])


def _ask(run: Run, agent: Agent, consultation: Consultation[T]) -> T:
    role = consultation.role
    consultation.say(f"{agent.name} begins to {role}")
    checkout = throwaway_checkout(run.project(), consultation.commit, role)
    with run.turns.beside_others(), checkout as folder:
        consultation.set_up(folder)
        session = os.urandom(6).hex()
        commission = Commission(role, consultation.task, session, folder, consultation.title)
        attempt = make_attempt(agent, consultation.prompt, Watch(run, commission))
        _require_a_good_end(run, attempt)
        try:
            answer = consultation.read(folder)
        except NoAnswer as failure:
            said = one_line(attempt.account.last_words[-300:])
            raise NoAnswer(f'{failure} ("{said}")' if said else str(failure)) from None
    run.availability.worked(agent)
    return answer


def _require_a_good_end(run: Run, attempt: Attempt) -> None:
    """Raise unless the agent ended its turn, since what it left may be only a draft."""
    error = attempt.account.error
    if error and error.cause == "limit":
        run.availability.met_a_limit(attempt.agent, f"it {attempt.ending_in_full}", error.resets_at)
        raise _AtALimit
    if error and error.cause == "untrusted":
        raise NoAnswer(f"does not trust its folder. {attempt.how_to_trust}")
    has_ended = attempt.exit_code == 0 or (attempt.exit_code is None and attempt.account.has_ended)
    if error or not has_ended:
        raise NoAnswer(attempt.ending_in_full)
