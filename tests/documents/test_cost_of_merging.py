"""Merging takes no extra pass over the documents, and its short cuts change no result."""

import random

import pytest
from costs import calls_made_by, entry, handoff, log, task, task_list

from relay.documents import excerpt
from relay.documents.decisions import Decisions
from relay.documents.log import Log
from relay.documents.merge import merge
from relay.documents.pending import Ledger, Pending, ledger_after
from relay.documents.tasks import TaskList


def test_pending_handoffs_cost_no_pass_over_each_other():
    def calls_with(handoffs):
        ledger = Ledger(TaskList(task_list(400)), Log(log(10)), Decisions(""))
        return calls_made_by(ledger_after, ledger, [handoff(n) for n in range(1, handoffs + 1)])

    assert calls_with(400) < 5 * calls_with(100)


def test_a_merge_costs_no_pass_for_each_moved_task_or_new_entry():
    def calls_with(size):
        tasks = task_list(size), task_list(size + 1), task_list(size, done=size // 2)
        logs = log(0), "# Log\n\n" + entry(1, year=2026) * size, log(size)
        return calls_made_by(merge, "TASKS.md", *tasks) + calls_made_by(merge, "LOG.md", *logs)

    assert calls_with(800) < 5 * calls_with(200)


ODD_LINES = (
    *("", "Prose", "  After: T003", "  验收: 好", "### Later", "## Done", "  - [ ] T002 Nested"),
    *("<!--", "  <!--", "-->", "```", "  ```", "<!-- prettier-ignore-end -->"),
)


def roughened(text, chance):
    """With odd lines, and with any mix of line ends."""
    oddness, crlf_share = chance.choice((0, 0.02, 0.1)), chance.choice((0, 0.5, 1))
    lines = []
    for line in text.splitlines():
        lines.append(line)
        if chance.random() < oddness:
            lines.append(chance.choice(ODD_LINES))
    return "".join(line + ("\r\n" if chance.random() < crlf_share else "\n") for line in lines)


def random_handoff(chance):
    number, old_entry = chance.randrange(1, 45), entry(chance.randrange(1, 45))
    new_entry = entry(chance.randrange(45), year=chance.choice((2025, 2026)))
    return Pending(
        tasks_before=chance.choice(("", task(number), task(number, "~"))),
        tasks=roughened(chance.choice(("", task(number, "x"), f"- [ ] T{number} Other")), chance),
        log_before=chance.choice(("", old_entry)),
        log=roughened(chance.choice(("", new_entry, f"{old_entry}- Note: More")), chance),
    )


@pytest.mark.parametrize("seed", range(40))
def test_merging_in_an_excerpt_gives_the_same_text_as_in_the_whole(monkeypatch, seed):
    chance = random.Random(seed)
    tasks, entries = roughened(task_list(40, done=10), chance), roughened(log(40), chance)
    ledger = Ledger(TaskList(tasks), Log(entries), Decisions(""))
    handoffs = [random_handoff(chance) for _ in range(12)]

    in_excerpts = ledger_after(ledger, handoffs)

    monkeypatch.setattr(excerpt, "_spans_to_cut", lambda document, sources: [])
    for one_handoff in handoffs:
        ledger = ledger_after(ledger, [one_handoff])
    assert in_excerpts == ledger
