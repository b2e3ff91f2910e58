"""Choose, from the whole history, the dead ends and decisions that bear on a task."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay.documents import dialect, relevance
from relay.documents.decisions import Decision
from relay.documents.log import Entry
from relay.documents.tasks import Task
from relay.state.project import Project

_CONTEXT_WEIGHT = 0.3
_SAME_TASK = 1000
_RECENT = 2


@dataclass(frozen=True)
class Remembered:
    """One line of a log entry, such as a dead end."""

    text: str
    when: str
    task: str | None
    model: str


def terms_for(project: Project, task: Task | None, files: Sequence[str]) -> list[str]:
    """The task's id and words, then the files that it has touched."""
    if task is None:
        return relevance.terms_of(" ".join(files[:20]))
    earlier = [entry.value("files") for entry in project.entries if entry.task == task.id]
    words = (task.id, task.title[:500], task.acceptance[:500], task.field("notes")[:1000])
    return relevance.terms_of(" ".join([*words, *earlier[:3], *files[:20]]))


def lines_labelled(entries: Sequence[Entry], label: str) -> list[tuple[Entry, str]]:
    # Most entries have no such line, and looking for the word is far quicker than parsing.
    english, chinese = label.lower().split()[0], dialect.word(label, "zh")
    likely = (one for one in entries if english in one.block.lower() or chinese in one.block)
    return [(entry, text) for entry in likely for text in entry.values(label.lower())]


def remembered(lines: Sequence[tuple[Entry, str]]) -> tuple[Remembered, ...]:
    return tuple(Remembered(text, one.when[:10], one.task, one.model) for one, text in lines)


def dead_ends(project: Project, task: Task | None, terms: list[str]) -> tuple[Remembered, ...]:
    lines = lines_labelled(project.entries, "Dead end")
    own = relevance.scores(terms, [text for _, text in lines])
    context = relevance.scores(terms, [f"{e.summary} {e.value('files')}" for e, _ in lines])
    related = (task.id, *task.after) if task else ()
    weights = [
        own.get(index, 0)
        + _CONTEXT_WEIGHT * context.get(index, 0)
        + (_SAME_TASK if task and entry.task == task.id else entry.task in related)
        for index, (entry, _) in enumerate(lines)
    ]
    return remembered([lines[index] for index in _order(weights)])


def decisions(project: Project, terms: list[str]) -> tuple[Decision, ...]:
    current = [decision for decision in project.decisions if decision.is_current]
    found = relevance.scores(terms, [decision.block for decision in current])
    return tuple(current[index] for index in _order([found.get(i, 0) for i in range(len(current))]))


def _order(weights: list[float]) -> list[int]:
    """Positions by weight, then age, with the very newest given a place among the first."""
    ranked = sorted(range(len(weights)), key=lambda index: -weights[index])
    return list(dict.fromkeys([*ranked[:5], *range(len(weights))[:_RECENT], *ranked[5:]]))
