"""`relay review --each`: show each case at a terminal, and take one key for it."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace

import click

from relay import render
from relay.cli import output
from relay.engines.reports.board import renew_the_board
from relay.engines.result import Result
from relay.engines.review import pending_decisions
from relay.engines.review.agenda import Agenda, Case, Choice
from relay.engines.review.decisions import Confirm, Decision, carry_out, checked_words
from relay.errors import Refused, RelayError
from relay.render import review_each as wording

_KEYS: dict[Choice, str] = {"approve": "a", "change": "c", "reject": "r", "answer": "w"}
_PROMPTS: dict[Choice, str] = {
    "change": "What should change? The code stays: ",
    "reject": "Why not? The work is taken back: ",
    "answer": "Your answer: ",
}
_NEXT, _BACK, _FINISH, _DISCARD, _MORE, _ENTER = "n", "b", "q", "d", " ", "\r"
# Kept free below a page, for the keys.
_ROWS_FOR_THE_KEYS = 4


def review_each(root: str | None, task: str | None, ask: Confirm) -> Result:
    """Collect a person's decisions, and only then carry them out, since that runs tests."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused(
            "Only a person at a terminal can use --each.",
            "Ask the user to run `relay review --each` in their own terminal.",
        )
    agenda = Agenda(root, task)
    for notice in agenda.notices:
        output.write(f"Note: {notice}")
    decided, outdated = pending_decisions.made_earlier(agenda)
    for pending in outdated:
        output.write(render.printable(wording.outdated(pending)))
        pending_decisions.forget(agenda.root, pending.key)
    if not agenda:
        return Result(message="Nothing awaits you, and nothing is new.")
    settled = []
    try:
        _offer_again(agenda, decided)
        _collect(agenda, decided)
        results = carry_out(agenda.root, [*decided.values()], ask=ask, waiting=output.waiting())
        for decision, result in results:
            if result.ok:
                settled.append(decision)
                pending_decisions.forget(agenda.root, decision.case.key)
            output.write(render.printable(wording.outcome(decision, result)))
    except (KeyboardInterrupt, EOFError, click.Abort):
        output.write("\nInterrupted.")
    if settled:
        renew_the_board(agenda.root)
    summary = wording.summary(len(agenda), len(decided), len(settled))
    if failed := [decision for decision in decided.values() if decision not in settled]:
        output.write(summary)
        return wording.not_carried_out(failed)
    return Result(message=summary)


def _offer_again(agenda: Agenda, decided: dict[int, Decision]) -> None:
    """Show the decisions of an earlier pass, and drop them if the person says so."""
    if not decided:
        return
    output.write(render.printable(wording.made_earlier(list(decided.values()))))
    if _key("", {_ENTER: "keep these, and go on", _DISCARD: "discard them"}) == _DISCARD:
        for position in list(decided):
            _undecide(agenda, position, decided)


def _undecide(agenda: Agenda, position: int, decided: dict[int, Decision]) -> None:
    if decision := decided.pop(position, None):
        pending_decisions.forget(agenda.root, decision.case.key)


def _collect(agenda: Agenda, decided: dict[int, Decision]) -> None:
    """Fill in `decided`, by the position of each case, until the person says to go ahead."""
    # Those from an earlier pass are shown again only if the person goes back to them.
    position, key, passed_over = 0, _NEXT, set(decided)
    while True:
        while key == _NEXT and position in passed_over:
            position += 1
        key = _FINISH
        if position < len(agenda):
            key = _decide(agenda, position, decided)
        if key == _NEXT:
            position += 1
        elif key == _BACK:
            position -= 1
        elif not decided or _confirm(list(decided.values())):
            return
        else:
            position = min(position, len(agenda) - 1)


def _decide(agenda: Agenda, position: int, decided: dict[int, Decision]) -> str:
    """Show one case and note the decision on it, if any. Return the key for where to go then."""
    case, earlier = agenda[position], decided.get(position)
    going_back = _going_back(case, list(decided.values()))
    choices = {_KEYS[one]: one for one in case.choices if not (going_back and one == "approve")}
    keys = {key: wording.label(case, choice) for key, choice in choices.items()}
    keys[_NEXT] = "next, undecided" if earlier else "next"
    keys |= {_BACK: "back"} if position else {}
    keys[_FINISH] = "finish"
    text = wording.case(case, position + 1, len(agenda), going_back, earlier)
    pages = _pages(output.styled(render.printable(text)))
    click.echo(pages.pop(0))
    while True:
        rest = sum(page.count("\n") + 1 for page in pages)
        more = {_MORE: f"{rest:,} more lines"} if pages else {}
        key = _key(case.name, more | keys)
        if key == _MORE:
            click.echo(pages.pop(0))
        elif key not in choices:
            if key == _NEXT:
                _undecide(agenda, position, decided)
            return key
        elif decision := _with_words(agenda, case, choices[key], earlier):
            decided[position] = replace(decision, lines_unread=rest)
            pending_decisions.remember(agenda.root, decided[position])
            return _NEXT


def _going_back(case: Case, decisions: Sequence[Decision]) -> list[str]:
    """Return the tasks that a case was built on, and which the person has sent back."""
    sent_back = [one.case.name for one in decisions if one.choice in ("change", "reject")]
    return [task for task in case.built_on if task in sent_back]


def _with_words(
    agenda: Agenda, case: Case, choice: Choice, earlier: Decision | None
) -> Decision | None:
    """Ask for the words that a choice needs. None if the person gives none."""
    from prompt_toolkit import prompt

    if choice not in _PROMPTS:
        return Decision(case, choice)
    words = earlier.words if earlier else ""
    while True:
        words = prompt(_PROMPTS[choice], default=words)
        try:
            words = checked_words(agenda.root, words)
        except RelayError as error:
            output.write(f"Refused: {error.message}")
        else:
            return Decision(case, choice, words) if words else None


def _confirm(decisions: list[Decision]) -> bool:
    output.write(render.printable(wording.decided(decisions)))
    return _key("", {_ENTER: "carry these out", _BACK: "back"}) == _ENTER


def _key(name: str, keys: dict[str, str]) -> str:
    """Offer some keys, and wait for one of them. The offer is then erased."""
    names = {_MORE: "space", _ENTER: "enter"}
    rows = [f"{name}:" if name else ""]
    for key, label in keys.items():
        offer = f"{click.style(f'[{names.get(key, key)}]', bold=True)} {label}"
        if _rows(f"{rows[-1]}  {offer}") > 1:
            rows.append("")
        rows[-1] = f"{rows[-1]}  {offer}".lstrip()
    click.echo("\n".join(rows))
    while (key := click.getchar().lower().replace("\n", _ENTER)) not in keys:
        pass
    click.echo(f"\x1b[{sum(map(_rows, rows))}A\x1b[J", nl=False)
    return key


def _pages(text: str) -> list[str]:
    """Split a text into parts that fit the terminal, so that no beginning scrolls away."""
    room = max(shutil.get_terminal_size().lines - _ROWS_FOR_THE_KEYS, 1)
    pages: list[list[str]] = [[]]
    used = 0
    for line in text.split("\n"):
        if pages[-1] and used + _rows(line) > room:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += _rows(line)
    return ["\n".join(page) for page in pages]


def _rows(line: str) -> int:
    """Return how many rows of the terminal a line takes."""
    from prompt_toolkit.utils import get_cwidth

    width = get_cwidth(click.unstyle(line).expandtabs())
    return max(-(-width // shutil.get_terminal_size().columns), 1)
