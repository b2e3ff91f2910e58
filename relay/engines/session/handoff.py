"""What an agent says at the end of a session, and what it is told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from relay.documents.tasks import parse_id
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.gate.verdict import Failure


@dataclass(frozen=True, kw_only=True)
class Handoff:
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

    @property
    def gives_up(self) -> bool:
        return bool(self.blocked or self.park)

    def checked(self) -> "Handoff":
        done, task = self.done and parse_id(self.done), self.task and parse_id(self.task)
        for is_wrong, what, fix in (
            (done and self.gives_up, "--done excludes --blocked and --park", "Choose one."),
            (done and task not in ("", done), "--done and --task differ", "Give only --done."),
            (self.maintenance and (done or task), "--maintenance takes no task", "Choose one."),
            (self.clean and not self.gives_up, "--clean needs --park", "Add --park."),
            (
                (self.next_acceptance or self.next_notes) and not self.next_title,
                "The next task has no title",
                'Add --next "Title".',
            ),
        ):
            if is_wrong:
                raise RelayError(f"{what}.", fix)
        blocked = arguments.text("--blocked", self.blocked, required=bool(self.blocked))
        return replace(
            self,
            summary=arguments.text("--summary", self.summary or blocked, required=True),
            done=done,
            task=task or done,
            blocked=blocked,
            next_title=arguments.text("--next", self.next_title),
            next_acceptance=arguments.text("--next-acceptance", self.next_acceptance),
            next_notes=arguments.text("--next-notes", self.next_notes),
            dead_ends=arguments.texts("--dead-end", self.dead_ends),
            risks=arguments.texts("--risk", self.risks),
            context=arguments.texts("--context", self.context),
            phase=arguments.text("--phase", self.phase),
            exclude=tuple(path.removeprefix("./") for path in self.exclude),
        )


@dataclass(frozen=True)
class Ended(Result):
    """`left_out` maps each changed file that was not committed to the reason."""

    task: str | None = None
    outcome: str = ""
    commit: str | None = None
    receipt: str = ""
    next_task: str | None = None
    left_out: dict[str, str] | None = None
    failure: Failure | None = None
    holds: tuple[str, ...] = ()
    diff: str = ""
