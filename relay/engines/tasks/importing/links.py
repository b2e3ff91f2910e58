"""Work out what each new task waits for: its dependencies, its parts, and those of its whole."""

from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from relay.documents.foreign import Item
from relay.documents.tasks import DROPPED
from relay.engines.tasks.importing.report import name_of


@dataclass
class Links:
    """The order among the items of one import."""

    # For each item, the items that it waits for.
    after: dict[Item, list[Item]] = field(default_factory=dict)
    # For each item, the keys that it waits for and that no item here has.
    elsewhere: dict[Item, list[str]] = field(default_factory=dict)
    parents: dict[Item, Item] = field(default_factory=dict)

    def wholes_of(self, item: Item) -> list[Item]:
        """The items that this one is a part of, nearest first."""
        wholes: list[Item] = []
        whole = self.parents.get(item)
        # A broken store may make two items parts of each other.
        while whole and whole is not item and whole not in wholes:
            wholes.append(whole)
            whole = self.parents.get(whole)
        return wholes

    def why_set_aside(self, item: Item) -> str:
        """Why an item is not ready, if it is a part of one that was dropped or put off."""
        for whole in self.wholes_of(item):
            title = " ".join(whole.title.split())[:100]
            if whole.mark == DROPPED:
                return f'Part of "{title}", which was dropped'
            if whole.blocked and not whole.finished:
                return f'Part of "{title}": {whole.blocked}'
        return ""


def link(items: list[Item], new_items: list[Item]) -> tuple[Links, list[str]]:
    """The links, and a message for each dependency that had to go to break a circle."""
    by_key: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in items:
        by_key[item.store, item.key].append(item)

    links = Links(parents=_parents(items, by_key))
    stated: dict[Item, list[Item]] = {}
    for item in items:
        stated[item] = []
        links.elsewhere[item] = []
        for key in dict.fromkeys(item.after):
            if namesakes := by_key.get((item.store, key)):
                stated[item] += _meant_among(namesakes, item)
            else:
                links.elsewhere[item].append(key)

    for item in items:
        links.after[item] = list(stated[item])
        for whole in links.wholes_of(item):
            links.after[item] += [earlier for earlier in stated[whole] if earlier is not item]
    for part, whole in links.parents.items():
        if part.holds_up_parent:
            links.after[whole].append(part)
    for item in items:
        links.after[item] = list(dict.fromkeys(links.after[item]))
    return links, _break_circles(links, stated, new_items)


def _parents(items: list[Item], by_key: dict[tuple[str, str], list[Item]]) -> dict[Item, Item]:
    """Return the whole of each item that is a part.

    Of several with the parent's key, the nearest one above is meant, or else the first.
    """
    parents = {}
    latest: dict[tuple[str, str], Item] = {}
    for item in items:
        wanted = (item.store, item.parent)
        if item.parent and wanted in by_key:
            parents[item] = latest.get(wanted, by_key[wanted][0])
        latest[item.store, item.key] = item
    return parents


def _meant_among(namesakes: list[Item], dependant: Item) -> list[Item]:
    """Return all the unfinished items that share an id, so that nothing starts early."""
    others = [item for item in namesakes if item is not dependant] or namesakes
    return [item for item in others if not item.finished] or others[:1]


def _break_circles(links: Links, stated: dict[Item, list[Item]], items: list[Item]) -> list[str]:
    """Remove a link from each circle, and return messages.

    Tasks that wait for each other could never start, and `relay verify` fails on them.
    """
    graph = {item: links.after[item] for item in items if not item.finished}
    messages = []
    while circle := _find_circle(graph):
        # Each step is an item and one that waits for it.
        steps = list(pairwise(circle))
        # A link that relay added goes before one that the source states.
        added = [(first, then) for first, then in steps if first not in stated[then]]
        first, then = (added or steps)[-1]
        links.after[then].remove(first)
        # A whole that no longer waits for its part can be finished too early, so that is said too.
        if not added or links.parents.get(first) is then:
            messages.append(
                f"{name_of(then)} does not wait for {name_of(first)}: that would close a circle"
            )
    return messages


def _find_circle(graph: dict[Item, list[Item]]) -> list[Item]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
