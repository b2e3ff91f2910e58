"""The YAML file that people keep when they coordinate parallel agents by hand."""

import re
from typing import Any

from relay.documents.foreign import Found, Item, as_list, as_text
from relay.documents.front_matter import load_yaml
from relay.documents.manifest import OWNERSHIP_RULES, Ownership
from relay.documents.tasks import DONE, OPEN


def read(text: str, name: str) -> Found:
    data = load_yaml(text, name)
    if not isinstance(data, dict) or not isinstance(data.get("coordination"), dict):
        return Found(unread=[f"{name} has no `coordination` key"])
    plan = data["coordination"]
    goal = _scalar(plan.get("task"))

    found = Found()
    for agent in as_list(plan.get("agents")):
        if isinstance(agent, dict) and _scalar(agent.get("id")):
            found.items.append(_item(agent, goal, name))
        else:
            found.unread.append(f"{name}: an agent has no id")

    for zone in as_list(plan.get("conflict_zones")):
        if not isinstance(zone, dict):
            zone = {}
        path = _scalar(zone.get("path"))
        wording = _scalar(zone.get("rule"))
        rule = _ownership_rule(wording)
        if path and rule:
            found.ownership.append(Ownership(path=path, rule=rule))
        else:
            place = path or "a zone"
            found.unread.append(f"{name}: the rule for {place} is free text: {wording[:80]}")

    if plan.get("shared_state"):
        found.unread.append(f"{name}: shared_state has no counterpart; `relay decide` may suit it")
    return found


def _item(agent: dict[str, Any], goal: str, name: str) -> Item:
    """An agent's share of the work, as a task."""
    status = _scalar(agent.get("status")).lower()
    owned_paths = map(_scalar, as_list(agent.get("owns")))
    return Item(
        key=f"{name}#{agent['id']}",
        title=_scalar(agent.get("scope")) or str(agent["id"]),
        mark=DONE if status in ("done", "complete", "completed") else OPEN,
        notes=f"Part of: {goal}" if goal else "",
        blocked="Blocked in the coordination file" if status == "blocked" else "",
        owns=tuple(path for path in owned_paths if path),
    )


def _ownership_rule(wording: str) -> str | None:
    """The rule of relay's that a person's wording begins with."""
    snake_case = re.sub(r"[\s-]+", "_", wording.lower())
    for rule in OWNERSHIP_RULES:
        if snake_case.startswith(rule):
            return rule
    return None


def _scalar(value: object) -> str:
    # Never a list or mapping: with aliases, YAML can make one that is too large to print.
    if isinstance(value, dict | list):
        return ""
    return as_text(value)
