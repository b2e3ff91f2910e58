"""Choose, from the whole history, the dead ends, risks and decisions that bear on a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from relay.documents import dialect, relevance
from relay.documents.decisions import Decision
from relay.documents.log import LogEntry
from relay.documents.tasks import Task
from relay.engines.history.reverts import Reverted
from relay.state.project import Project

T = TypeVar("T")

# How much a match counts in the entry around a dead end, against one in the dead end itself.
_CONTEXT_WEIGHT = 0.3
_SAME_TASK_BONUS = 1000
_EARLIER_TASK_BONUS = 1
# The best few come first, and then the newest few however they score.
_BEST, _NEWEST = 5, 2


@dataclass(frozen=True)
class Remembered:
    """One line of a log entry, such as a dead end."""

    text: str
    when: str
    task: str | None
    model: str


def terms_for(project: Project, task: Task | None, files: Sequence[str]) -> list[str]:
    """Return the terms to search the history for: a task's id and words, and its files."""
    if task is None:
        return relevance.terms_of(" ".join(files[:20]))
    earlier = [entry.value("files") for entry in project.entries if entry.task == task.id]
    words = (task.id, task.title[:500], task.acceptance[:500], task.field("notes")[:1000])
    return relevance.terms_of(" ".join([*words, *earlier[:3], *files[:20]]))


def lines_labelled(entries: Sequence[LogEntry], label: str) -> list[tuple[LogEntry, str]]:
    """Return the text of each log line with a label such as "Dead end", along with its entry."""
    english, chinese = label.lower().split()[0], dialect.word(label, "zh")
    lines = []
    for entry in entries:
        # Most entries have no such line, and looking for the word is far quicker than parsing.
        if english in entry.block.lower() or chinese in entry.block:
            for text in entry.values(label.lower()):
                lines.append((entry, text))
    return lines


def remembered(lines: Sequence[tuple[LogEntry, str]]) -> tuple[Remembered, ...]:
    found = []
    for entry, line in lines:
        author, text = entry.author_of(line)
        found.append(Remembered(text=text, when=entry.when[:10], task=entry.task, model=author))
    return tuple(found)


def with_reverted(entries: list[LogEntry], reverted: list[Reverted]) -> list[LogEntry]:
    """Return the log's entries together with those that `git revert` took out, newest first.

    What was learnt in reverted work still stands.
    """
    if not reverted:
        return entries
    known = {entry.name for entry in entries}
    lost = [one.entry for one in reverted if one.entry.name not in known]
    return sorted([*entries, *dict.fromkeys(lost)], key=attrgetter("when"), reverse=True)


def ranked_lines(
    entries: list[LogEntry], label: str, task: Task | None, terms: list[str]
) -> tuple[Remembered, ...]:
    """Return all dead ends, risks or context of the log, by how much each bears on the task."""
    lines = lines_labelled(entries, label)
    own_scores = relevance.scores(terms, [text for _, text in lines])
    contexts = [f"{entry.summary} {entry.value('files')}" for entry, _ in lines]
    context_scores = relevance.scores(terms, contexts)
    weights = []
    for index, (entry, _) in enumerate(lines):
        weight = own_scores.get(index, 0) + _CONTEXT_WEIGHT * context_scores.get(index, 0)
        if task and entry.task == task.id:
            weight += _SAME_TASK_BONUS
        elif task and entry.task in task.after:
            weight += _EARLIER_TASK_BONUS
        weights.append(weight)
    return remembered(_ranked(lines, weights))


def decisions(project: Project, terms: list[str]) -> tuple[Decision, ...]:
    """Return the current decisions, by how well each matches the terms."""
    current = [decision for decision in project.decisions if decision.is_current]
    scores = relevance.scores(terms, [decision.block for decision in current])
    return tuple(_ranked(current, [scores.get(index, 0) for index in range(len(current))]))


def _ranked(newest_first: Sequence[T], weights: list[float]) -> list[T]:
    """Order items with the best few first, then the newest few, then the rest by weight."""
    positions = range(len(newest_first))
    by_weight = sorted(positions, key=lambda position: -weights[position])
    order = dict.fromkeys([*by_weight[:_BEST], *positions[:_NEWEST], *by_weight[_BEST:]])
    return [newest_first[position] for position in order]
