"""Setting a project up and keeping it in shape."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import bullets, fenced, lines

if TYPE_CHECKING:
    from relay.engines.setup.connect import Connected
    from relay.engines.setup.eject import Ejected
    from relay.engines.setup.install import SetUp, SuiteView
    from relay.engines.setup.restructure import Restructuring
    from relay.engines.setup.sync import Synced


def set_up(result: SetUp) -> str:
    did_something = result.created or result.changed or result.commit
    if result.dry_run:
        headline = f"Dry run in {result.root}: nothing was written."
    else:
        headline = f"relay is {'' if did_something else 'already '}set up in {result.root}."
    create, change = ("Would create", "Would change") if result.dry_run else ("Created", "Changed")
    return lines(
        headline,
        result.languages and f"- Languages: {', '.join(result.languages)}",
        *map(_suite, result.suites),
        result.created and f"- {create}: {', '.join(result.created[:30])}",
        result.changed and f"- {change}, keeping your text: {', '.join(result.changed)}",
        result.backups and not result.dry_run and f"- Backups: {', '.join(result.backups)}",
        result.commit and f"- Commit: {result.commit[:7]}",
        result.message,
        result.ok and did_something and not result.dry_run and _NEXT,
    )


_NEXT = 'Next: describe the project in SPEC.md, then `relay task add "Title"`.'


def _suite(suite: SuiteView) -> str:
    blind = ", judged by exit code" if suite.runner == "command" else ""
    line = f"- Suite {suite.name}: `{suite.command}`{blind}"
    if not suite.problem:
        return f"{line}: {suite.tests}"
    return lines(
        f"{line}: WARNING, its tests cannot be listed, so handoffs would be red.",
        fenced(suite.problem),
        "  Install the project's dependencies, or run `relay onboard --test-command CMD`.",
    )


def restructuring(result: Restructuring) -> str:
    moves = bullets((f"{move.source} → {move.target}" for move in result.moves), 100)
    left = bullets((f"{name}: {reason}" for name, reason in result.for_a_person.items()), 100)
    if result.commit:
        ending = f"Committed {result.commit[:7]}. {result.task} is queued to fix the imports."
    else:
        ending = "Nothing has moved. Run `relay restructure --confirm` to do it." if moves else ""
    headline = ("Moved:" if result.commit else "Plan:") if moves else "Nothing needs to move."
    return lines(headline, *moves, left and "Left for a person to decide:", *left, ending)


def synced(result: Synced) -> str:
    if result.check or not result.changed:
        return result.message or "Everything is up to date."
    return f"Updated {', '.join(result.changed[:20])}."


def connected(result: Connected) -> str:
    verb = "Would change" if result.dry_run else "Changed"
    steps = bullets(f"{tool}: {step}" for tool, step in result.trust.items())
    return lines(
        f"{verb} {', '.join(result.changed)}." if result.changed else "Nothing needed to change.",
        steps and "What a person must still do:",
        *steps,
    )


def ejected(result: Ejected) -> str:
    return lines(
        "relay is removed. Nothing was committed: review `git status`, then commit.",
        f"- Deleted: {', '.join(result.removed[:30])}",
        result.restored and f"- Given back without relay's text: {', '.join(result.restored)}",
    )
