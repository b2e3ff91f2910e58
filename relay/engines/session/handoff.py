"""What an agent says at the end of a session, and what it is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from relay.documents.tasks import parse_id
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.gate.receipt import Evidence
from relay.gate.verdict import Failure
from relay.workspace import files

# How a session ended, as the log says it. A task that is handed over unfinished has the empty one.
Outcome = Literal["done", "blocked", "parked", "", "maintenance", "none"]
WAY_OUT = 'If you cannot, leave a handoff with --blocked "why" or --park in place of --done.'


@dataclass(frozen=True, kw_only=True)
class Handoff:
    """What `session end` is given. `done` and `task` are ids, `blocked` and `unproved` reasons."""

    summary: str = ""
    done: str = ""
    task: str = ""
    blocked: str = ""
    park: bool = False
    clean: bool = False
    maintenance: bool = False
    next_title: str = ""
    next_acceptance: str = ""
    next_notes: str = ""
    dead_ends: Sequence[str] = ()
    risks: Sequence[str] = ()
    context: Sequence[str] = ()
    phase: str = ""
    include_all: bool = False
    exclude: Sequence[str] = ()
    unproved: str = ""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Handoff":
        """A held handoff, which another version of relay may have stored with other keys."""
        known = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in stored.items() if name in known})

    @property
    def gives_up(self) -> bool:
        return bool(self.blocked or self.park)

    @property
    def all_text(self) -> str:
        """Everything in it that will be written down."""
        texts = (self.summary, self.blocked, self.unproved, self.phase)
        about_next = (self.next_title, self.next_acceptance, self.next_notes)
        return "\n".join((*texts, *about_next, *self.dead_ends, *self.risks, *self.context))

    @property
    def digest(self) -> str:
        return files.digest(self.all_text)

    def checked(self) -> "Handoff":
        """The same with its text checked and tidied. Raises if its parts contradict each other."""
        done = parse_id(self.done) if self.done else ""
        task = parse_id(self.task) if self.task else ""
        if done and self.gives_up:
            raise RelayError("--done excludes --blocked and --park.", "Choose one.")
        if done and task not in ("", done):
            raise RelayError("--done and --task differ.", "Give only --done.")
        if self.maintenance and (done or task):
            raise RelayError("--maintenance takes no task.", "Choose one.")
        if self.unproved and not done:
            raise RelayError("--unproved needs --done.", "Name the finished task with --done.")
        if self.clean and not self.gives_up:
            raise RelayError("--clean needs --park.", "Add --park.")
        if (self.next_acceptance or self.next_notes) and not self.next_title:
            raise RelayError("The next task has no title.", 'Add --next "Title".')
        blocked = arguments.text("--blocked", self.blocked, required=bool(self.blocked))
        return replace(
            self,
            summary=arguments.text("--summary", self.summary or blocked, required=True),
            done=done,
            task=task or done,
            blocked=blocked,
            unproved=arguments.text("--unproved", self.unproved, required=bool(self.unproved)),
            next_title=arguments.text("--next", self.next_title),
            next_acceptance=arguments.text("--next-acceptance", self.next_acceptance),
            next_notes=arguments.text("--next-notes", self.next_notes),
            dead_ends=arguments.texts("--dead-end", self.dead_ends),
            risks=arguments.texts("--risk", self.risks),
            context=arguments.texts("--context", self.context),
            phase=arguments.text("--phase", self.phase),
            exclude=tuple(self.exclude),
        )


@dataclass(frozen=True)
class Ended(Result):
    """The result of `session end` or `approve`.

    `left_out` maps each changed file that was not committed to the reason.
    """

    task: str | None = None
    outcome: Outcome | Literal["approved"] = ""
    commit: str | None = None
    receipt: str = ""
    next_task: str | None = None
    left_out: dict[str, str] | None = None
    failure: Failure | None = None
    holds: tuple[str, ...] = ()
    diff: str = ""
    evidence: Evidence | None = None
    # The base branch, if an approval also landed the work. `commit` is then that branch's.
    landed_on: str = ""
