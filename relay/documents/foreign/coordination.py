"""The YAML file that people keep when they coordinate parallel agents by hand."""

import re
from typing import Any

from relay.documents.foreign import Found, Item
from relay.documents.foreign.statuses import read_status
from relay.documents.foreign.values import as_ids, as_list, as_text, joined, with_ids
from relay.documents.front_matter import load_yaml
from relay.documents.manifest import OWNERSHIP_RULES, Ownership

_AGENT_FIELDS = ("id", "scope", "status", "owns", "depends_on")


def read(text: str, name: str) -> Found:
    data = load_yaml(text, name)
    if not isinstance(data, dict) or "coordination" not in data:
        problem = "is a kind of YAML file that relay does not read"
        fix = "write its tasks as `- [ ] Title` in a Markdown file, and import that"
        return Found(unread=[f"{name} {problem}; {fix}"])
    if not isinstance(plan := data["coordination"], dict):
        return Found(unread=[f"{name} has no `agents` under `coordination`"])
    goal = as_text(plan.get("task"))

    found = Found()
    for number, agent in enumerate(_agents(plan.get("agents")), 1):
        if isinstance(agent, dict) and as_text(agent.get("id")):
            found.items.append(_item(agent, goal, name, found))
        else:
            found.skip(f"{name}: agent {number}", "", "has no id")

    for zone in as_list(plan.get("conflict_zones")):
        if not isinstance(zone, dict):
            zone = {}
        path = as_text(zone.get("path"))
        wording = as_text(zone.get("rule"))
        rule = _ownership_rule(wording)
        if path and rule:
            found.ownership.append(Ownership(path=path, rule=rule))
        else:
            place = path or "a zone"
            found.unread.append(f"{name}: the rule for {place} is free text: {wording[:80]}")

    if plan.get("shared_state"):
        found.unread.append(f"{name}: shared_state has no counterpart; `relay decide` may suit it")
    return found


def _agents(value: object) -> list[Any]:
    if isinstance(value, dict) and "id" not in value:
        return with_ids(value)
    return as_list(value)


def _item(agent: dict[str, Any], goal: str, name: str, found: Found) -> Item:
    """An agent's share of the work, as a task."""
    state = read_status(agent.get("status"), "the coordination file", found)
    owned_paths = map(as_text, as_list(agent.get("owns")))
    return Item(
        key=f"{name}#{agent['id']}",
        title=as_text(agent.get("scope")) or str(agent["id"]),
        place=f"{name}#{agent['id']}",
        mark=state.mark,
        notes=joined(*_details(agent, name, found), f"Part of: {goal}" if goal else ""),
        after=tuple(f"{name}#{other}" for other in as_ids(agent.get("depends_on"))),
        blocked=state.blocked,
        owns=tuple(path for path in owned_paths if path),
    )


def _details(agent: dict[str, Any], name: str, found: Found) -> list[str]:
    """A line of notes for each field that has no counterpart."""
    lines = []
    for field, value in agent.items():
        if field in _AGENT_FIELDS:
            continue
        values = as_list(value)
        if text := joined(*map(as_text, values), separator="; "):
            lines.append(f"{as_text(field).capitalize()}: {text}")
        if any(isinstance(inner, dict | list) for inner in values):
            found.unread.append(f"{name}#{agent['id']}: what is nested in `{field}` was not read")
    return lines


def _ownership_rule(wording: str) -> str | None:
    """The rule of relay's that a person's wording begins with."""
    snake_case = re.sub(r"[\s-]+", "_", wording.lower())
    for rule in OWNERSHIP_RULES:
        if snake_case.startswith(rule):
            return rule
    return None
