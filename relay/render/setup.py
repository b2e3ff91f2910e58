"""Setting a project up and keeping it in shape."""

from __future__ import annotations

from typing import TYPE_CHECKING

from relay.render.words import bullets, lines, titled
from relay.wording import fenced

if TYPE_CHECKING:
    from relay.engines.setup.connect import Connected
    from relay.engines.setup.eject import Ejected
    from relay.engines.setup.install import SetUp, SuiteView
    from relay.engines.setup.restructure import Restructuring
    from relay.engines.setup.sync import Synced


def set_up(result: SetUp) -> str:
    did_something = result.created or result.changed or result.commit
    create, change = "Created", "Changed"
    if result.dry_run:
        create, change = "Would create", "Would change"
        rows = [f"Dry run in {result.root}: nothing was written."]
    elif did_something:
        rows = [f"relay is set up in {result.root}."]
    else:
        rows = [f"relay is already set up in {result.root}."]

    if result.untested:
        rows.insert(0, f"WARNING: {result.untested}")
    if result.languages:
        rows.append(f"- Languages: {', '.join(result.languages)}")
    for suite in result.suites:
        rows.append(_suite(suite))
    if result.checks:
        rows.append(f"- Checks in the gate: {', '.join(result.checks)}")
    if unused := [name for name in result.linters if name not in result.checks]:
        hint = "`relay onboard --checks` adds those that pass"
        rows.append(f"- Linters not in the gate: {', '.join(unused)} ({hint})")
    if result.created:
        rows.append(f"- {create}: {', '.join(result.created[:30])}")
    if result.changed:
        rows.append(f"- {change}, keeping your text: {', '.join(result.changed)}")
    if result.backups and not result.dry_run:
        rows.append(f"- Backups: {', '.join(result.backups)}")
    if result.commit:
        rows.append(f"- Commit: {result.commit[:7]}")
    rows.append(result.message)
    if result.ok and did_something and not result.dry_run:
        rows.append("Next: describe the project in SPEC.md, then `relay plan` or `relay task add`.")
    return lines(*rows)


def _suite(suite: SuiteView) -> str:
    line = f"- Suite {suite.name}: `{suite.command}`"
    if suite.build:
        line += f", after `{suite.build}`"
    if suite.runner == "command":
        line += ", judged by exit code"
    if not suite.problem:
        return f"{line}: {suite.tests}"
    return lines(
        f"{line}: WARNING, its tests cannot be listed, so handoffs would be red.",
        fenced(suite.problem),
        "  Install the project's dependencies, or run `relay onboard --test-command CMD`.",
    )


def restructuring(result: Restructuring) -> str:
    moves = [f"{move.source} → {move.target}" for move in result.moves]
    undecided = [f"{name}: {reason}" for name, reason in result.for_a_person.items()]
    heading, ending = "Plan:", ""
    if result.commit:
        heading = "Moved:"
        ending = f"Committed {result.commit[:7]}. {result.task} is queued to fix the imports."
    elif moves:
        ending = "Nothing has moved. Run `relay restructure --confirm` to do it."
    return lines(
        titled(heading, bullets(moves, most=100)) or "Nothing needs to move.",
        titled("Left for a person to decide:", bullets(undecided, most=100)),
        ending,
    )


def synced(result: Synced) -> str:
    if result.check or not result.changed:
        return result.message or "Everything is up to date."
    return f"Updated {', '.join(result.changed[:20])}."


def connected(result: Connected) -> str:
    if not result.changed:
        headline = "Nothing needed to change."
    elif result.dry_run:
        headline = f"Would change {', '.join(result.changed)}."
    else:
        headline = f"Changed {', '.join(result.changed)}."
    steps = bullets(f"{tool}: {step}" for tool, step in result.trust.items())
    return lines(headline, titled("What a person must still do:", steps))


def ejected(result: Ejected) -> str:
    return lines(
        "relay is removed. Nothing was committed: review `git status`, then commit.",
        f"- Deleted: {', '.join(result.removed[:30])}",
        result.restored and f"- Given back without relay's text: {', '.join(result.restored)}",
    )
