"""The account that an import gives of itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay import secrets
from relay.documents.foreign import Found, Item, Skipped
from relay.engines.result import Result

_LONGEST_TITLE = 80


@dataclass(frozen=True)
class Adopted:
    """An imported task. `was` is its key in the source. In a dry run the `id` is empty."""

    id: str
    title: str
    was: str


@dataclass(frozen=True)
class Imported(Result):
    """What became of each item: `found` is the sum of `tasks`, `already_there` and `skipped`."""

    tasks: tuple[Adopted, ...]
    already_there: int
    # All that was left out, in words: each of `skipped`, and parts such as tables and broken files.
    unread: tuple[str, ...]
    dry_run: bool
    source: str = ""
    found: int = 0
    skipped: tuple[Skipped, ...] = ()
    # How some of the new tasks differ from their source, such as by notes that were cut.
    adjusted: tuple[str, ...] = ()


def report(
    source: str,
    found: Found,
    adopted: Sequence[Adopted],
    *,
    already_there: int,
    adjusted: Sequence[str] = (),
    dry_run: bool,
) -> Imported:
    """The result, with no secret from the source in it."""
    skipped = tuple(map(_printable, found.skipped))
    unread = [*map(str, skipped), *map(secrets.redact, found.unread)]
    count = len(adopted) + already_there + len(skipped)
    if count == 0 and not unread:
        unread.append(f"{source} lists no tasks")
    return Imported(
        tasks=tuple(adopted),
        already_there=already_there,
        unread=tuple(unread),
        dry_run=dry_run,
        source=source,
        found=count,
        skipped=skipped,
        adjusted=tuple(map(secrets.redact, adjusted)),
        notices=tuple(map(secrets.redact, dict.fromkeys(found.notices))),
    )


def name_of(item: Item) -> str:
    """An item as a person can find it. Its key will not do, since that may be a digest."""
    return f"{item.place} ({_short(item.title)})"


def _short(title: str) -> str:
    # Secrets go first, since half of one would no longer be recognised.
    title = " ".join(secrets.redact(title).split())
    if len(title) > _LONGEST_TITLE:
        return f"{title[:_LONGEST_TITLE]}…"
    return title


def _printable(skipped: Skipped) -> Skipped:
    title = _short(skipped.title)
    return Skipped(
        place=secrets.redact(skipped.place), title=title, reason=secrets.redact(skipped.reason)
    )
