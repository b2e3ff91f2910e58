"""Add a task to TASKS.md for each item that no earlier import brought."""

from collections.abc import Mapping
from dataclasses import replace

from relay import secrets
from relay.documents import json_text
from relay.documents.foreign import Found, Item
from relay.documents.markdown import today
from relay.documents.tasks import Task
from relay.engines import arguments
from relay.engines.tasks.importing.fitting import fitted
from relay.engines.tasks.importing.links import Links, link
from relay.engines.tasks.importing.matching import EarlierImports, has_another_title
from relay.engines.tasks.importing.report import Adopted, Imported, name_of, report
from relay.errors import RelayError
from relay.rules import readable_size
from relay.state import layout
from relay.state.edit import Edit
from relay.state.history import IMPORTED
from relay.state.ids import allocate_ids
from relay.state.known_secrets import known_secrets


def copy_tasks(
    edit: Edit,
    found: Found,
    source: str,
    *,
    dry_run: bool,
    local: bool,
    given_ids: Mapping[str, str] | None = None,
) -> Imported:
    """Add the items. `given_ids` has, by key, the ids that other clones know some of them by."""
    given_ids = given_ids or {}
    _skip_copies(found)
    earlier = EarlierImports((*edit.tasks, *edit.archived_tasks))
    matched = earlier.match(found.items)
    _mention_other_titles(matched, found)

    # For each new item, its text as it will be stored.
    new_items: dict[Item, Item] = {}
    adjusted = []
    known = known_secrets(edit)
    for item in found.items:
        if item in matched:
            continue
        if namesake := edit.find_task(given_ids.get(item.key, "")):
            fix = f"Give the task here another id, and set claims.remote in {layout.MANIFEST}"
            found.skip(item.place, item.title, f"is {namesake.id} in other clones. {fix}")
            continue
        try:
            new_items[item], changes = fitted(item, known)
        except RelayError as error:
            why = f"cannot be stored: {error.message} {error.fix}"
            found.skip(item.place, known.hide(item.title), why)
        else:
            adjusted += [f"{name_of(item)} {change}" for change in changes]

    links, broken_circles = link(found.items, list(new_items))
    ids = {item: task.id for item, task in matched.items()}
    ids |= {item: given_ids[item.key] for item in new_items if item.key in given_ids}
    unnumbered = [item for item in new_items if item not in ids]
    ids.update(zip(unnumbered, new_ids(edit, len(unnumbered), dry_run, local), strict=True))
    for item in found.items:
        for key in links.elsewhere[item]:
            if not earlier.with_key(key):
                found.unread.append(f"{name_of(item)} waits for {key}, which is not there")

    adopted, tasks = [], []
    for item, stored in new_items.items():
        was = earlier.new_key(item)
        adopted.append(Adopted(id=ids[item], title=stored.title, was=was))
        if not dry_run:
            stored = replace(stored, key=was, blocked=known.hide(_why_blocked(item, links, ids)))
            after = _ids_waited_for(item, links, ids, earlier)
            tasks.append(_as_task(stored, ids[item], after, edit.tasks.language))
    if not dry_run:
        _save(edit, tasks, found)
    return report(
        source,
        found,
        adopted,
        already_there=len(matched),
        adjusted=adjusted + broken_circles,
        dry_run=dry_run,
    )


def new_ids(edit: Edit, count: int, dry_run: bool, local: bool) -> list[str]:
    if dry_run or count == 0:
        return [""] * count
    return allocate_ids(edit, count, local=local)


def _skip_copies(found: Found) -> None:
    """Skip each item that repeats another. Open namesakes that differ are both kept."""
    originals: dict[tuple[object, ...], Item] = {}
    for item in found.items:
        identity: tuple[object, ...] = (item.store, item.key, item.title, item.mark)
        if not item.finished:
            identity += (item.notes, item.acceptance, item.after, item.blocked)
        if original := originals.get(identity):
            found.skip(item.place, item.title, f"has the id, title and state of {original.place}")
        else:
            originals[identity] = item
    found.items = list(originals.values())


def _mention_other_titles(matched: dict[Item, Task], found: Found) -> None:
    """Add a notice of the imported tasks whose source now has another title.

    Most likely a title was edited. But the source may have given an old id to a new task.
    """
    ids = sorted(task.id for item, task in matched.items() if has_another_title(item, task))
    if ids:
        found.notices.append(
            f"Taken as imported before, though the source has another title: "
            f"{', '.join(ids)}. If that is another task, delete the `Was:` line and "
            "import again."
        )


def _ids_waited_for(
    item: Item, links: Links, ids: dict[Item, str], earlier: EarlierImports
) -> list[str]:
    after = [ids[other] for other in links.after[item] if other in ids]
    for waiter in (item, *links.wholes_of(item)):
        for key in links.elsewhere[waiter]:
            after += [task.id for task in earlier.with_key(key)]
    return list(dict.fromkeys(after))


def _why_blocked(item: Item, links: Links, ids: dict[Item, str]) -> str:
    if item.finished:
        return ""
    if reason := item.blocked or links.why_set_aside(item):
        return reason
    for other in links.after[item]:
        if other not in ids and not other.finished:
            return f"Waits for {other.place}, which could not be imported"
    return ""


def _as_task(item: Item, task_id: str, after: list[str], language: str) -> Task:
    fields = {
        "Acceptance": item.acceptance,
        "After": ", ".join(after),
        "Priority": item.priority.replace("normal", ""),
        # It may quote the title of an item that was refused for holding a secret.
        "Blocked": arguments.text("", secrets.redact(item.blocked)),
        "Owns": arguments.text("", ", ".join(item.owns)),
        "Was": arguments.text("", item.key),
    }
    # Two stores of one tool use the same keys, unless these begin with the file's name.
    if not item.key.startswith(f"{item.store}#"):
        fields["From"] = item.store
    # Last, since each field that is added reads those before it, and notes can be long.
    fields["Notes"] = item.notes
    stamp = ""
    if item.finished:
        stamp = f"{IMPORTED}, {today()}"
    return Task.new(task_id, item.title).with_fields(fields, language).with_mark(item.mark, stamp)


def _save(edit: Edit, tasks: list[Task], found: Found) -> None:
    edit.save(edit.tasks.add(tasks))
    finished_count = sum(task.finished for task in (*edit.tasks, *tasks))
    if tasks and finished_count > readable_size.MOST:
        found.notices.append("`relay archive` moves the finished tasks out of TASKS.md.")

    text = edit.text(layout.MANIFEST) or "{}"
    for rule in dict.fromkeys(found.ownership):
        if rule not in edit.manifest.ownership:
            text = json_text.with_item(text, ("ownership",), rule._asdict())
    edit.write(layout.MANIFEST, text)
