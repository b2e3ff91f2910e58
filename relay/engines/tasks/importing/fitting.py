"""Make an item's text fit to be stored as a task."""

import re
from dataclasses import replace

from relay.documents.acceptance import Acceptance
from relay.documents.foreign import Item
from relay.engines import arguments
from relay.secrets import KnownSecrets
from relay.state.known_secrets import refuse_if_known

# One word with a slash or a dot in it, or a test's name after `::`.
_NAMES_A_TEST = re.compile(r"\S+[/.]\w\S*|\S+::.+")


def fitted(item: Item, known: KnownSecrets) -> tuple[Item, list[str]]:
    """The item as it can be stored, and what was changed. Raises if it cannot be stored at all."""
    changes = []
    acceptance = item.acceptance
    if not item.has_relay_fields and _only_looks_like_an_order(acceptance):
        acceptance = f"Criteria: {acceptance}"
        changes.append('has "Criteria:" before its acceptance, which is prose and names no test')

    texts = {"title": item.title, "acceptance": acceptance, "notes": item.notes}
    for name, text in texts.items():
        refuse_if_known(known, f"its {name}", text)
        if len(text.encode(errors="replace")) > arguments.TEXT_LIMIT:
            text = _cut(text, item.place)
            changes.append(f"has its {name} cut to 64 KB; the rest is in {item.place}")
        texts[name] = arguments.text(f"its {name}", text, required=name == "title")
    arguments.texts("its text", (item.key, item.store, item.blocked, *item.owns))

    item = replace(item, title=texts["title"], acceptance=texts["acceptance"], notes=texts["notes"])
    return item, changes


def _only_looks_like_an_order(text: str) -> bool:
    """Whether prose would be mistaken for a `test:` or `person:` acceptance.

    After `test:` the gate expects a test, so "Test: log in twice" could never be met.
    """
    acceptance = Acceptance.parse(text)
    if acceptance.selector:
        return "\n" in text or not _NAMES_A_TEST.fullmatch(acceptance.selector)
    return bool(acceptance.sign_off)


def _cut(text: str, place: str) -> str:
    ending = f"\n[Cut at 64 KB. The rest is in {place[:500]}]"
    room = arguments.TEXT_LIMIT - len(ending.encode(errors="replace"))
    beginning = text.encode(errors="replace")[:room].decode(errors="ignore")
    # The last word goes too. It may be half of a secret, which would no longer be recognised.
    return beginning[:-200] + re.sub(r"[!-~]*$", "", beginning[-200:]) + ending
