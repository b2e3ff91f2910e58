"""The JSON Lines that `bd export` writes."""

from relay.documents import json_text
from relay.documents.foreign import Found, Item, as_list, as_text
from relay.documents.tasks import DONE, OPEN
from relay.errors import RelayError

_PRIORITIES = {"0": "high", "1": "high", "3": "low", "4": "low"}


def read(text: str, name: str) -> Found:
    found = Found()
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            issue = json_text.loads(line, name)
        except RelayError:
            issue = None
        if (
            not isinstance(issue, dict)
            or issue.get("_type", "issue") != "issue"
            or "id" not in issue
        ):
            found.unread.append(f"{name}:{number} is not an issue")
            continue
        links = [link for link in as_list(issue.get("dependencies")) if isinstance(link, dict)]
        status = as_text(issue.get("status"))
        found.items.append(
            Item(
                key=f"beads:{issue['id']}",
                title=as_text(issue.get("title")),
                mark=DONE if status == "closed" else OPEN,
                acceptance=as_text(issue.get("acceptance_criteria")),
                notes=as_text(issue.get("description"), issue.get("notes")),
                after=tuple(
                    f"beads:{one.get('depends_on_id')}"
                    for one in links
                    if one.get("type") == "blocks"
                ),
                priority=_PRIORITIES.get(str(issue.get("priority")), "normal"),
                blocked=f"{status.capitalize()} in beads"
                if status in ("blocked", "deferred")
                else "",
            )
        )
    return found
