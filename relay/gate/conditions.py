"""What the gate asks to have run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from relay.documents.acceptance import Acceptance
from relay.documents.manifest import Suite
from relay.testing.job import Order
from relay.testing.suites import can_select_files, owns
from relay.workspace.process import shell_words

# With more files than this, the command line could be too long, so the whole suite runs.
_MOST_FILES_SELECTED = 200


@dataclass(frozen=True)
class Conditions:
    """What to run: on the snapshot, or else on another `tree` in a scratch checkout.

    That checkout is given copies of the ignored paths in `supplied`. With `seconds`, all
    orders together get that long.
    """

    orders: tuple[Order, ...]
    tree: str | None = None
    supplied: tuple[str, ...] = ()
    seconds: float | None = None


def orders_for(suites: Sequence[Suite], paths: Iterable[str]) -> list[Order]:
    """The least that runs these test files. An empty path stands for an unknown file."""
    wanted = sorted(set(paths))
    orders = []
    for suite in suites:
        own = tuple(path for path in wanted if not path or owns(suite, path))
        if not own:
            continue
        if can_select_files(suite) and all(own) and len(own) <= _MOST_FILES_SELECTED:
            orders.append(Order(suite, own))
        else:
            orders.append(Order(suite))
    return orders


def orders_by_name(suites: Sequence[Suite], paths: Iterable[str]) -> list[Order]:
    """Run test files that the suites leave out, where a runner can be given their names."""
    orders = orders_for(suites, paths)
    return [Order(order.suite, order.only, by_name=True) for order in orders if order.only]


def orders_for_commands(acceptances: Iterable[Acceptance]) -> list[Order]:
    """An acceptance that is a command runs as a suite of its own, named after that command."""
    commands = dict.fromkeys(acceptance.command for acceptance in acceptances)
    return [Order(Suite(line, shell_words(line))) for line in commands if line]
