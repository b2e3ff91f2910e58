"""The YAML file that people keep when they coordinate parallel agents by hand."""

import re

from relay.documents.foreign import Found, Item, as_list, as_text
from relay.documents.front_matter import load_yaml
from relay.documents.manifest import OWNERSHIP_RULES, Ownership
from relay.documents.tasks import DONE, OPEN


def read(text: str, name: str) -> Found:
    data = load_yaml(text, name)
    plan = data.get("coordination") if isinstance(data, dict) else None
    if not isinstance(plan, dict):
        return Found(unread=[f"{name} has no `coordination` key"])
    found, goal = Found(), _scalar(plan.get("task"))
    for agent in as_list(plan.get("agents")):
        if not isinstance(agent, dict) or not _scalar(agent.get("id")):
            found.unread.append(f"{name}: an agent has no id")
            continue
        status = _scalar(agent.get("status")).lower()
        found.items.append(
            Item(
                key=f"{name}#{agent['id']}",
                title=_scalar(agent.get("scope")) or str(agent["id"]),
                mark=DONE if status in ("done", "complete", "completed") else OPEN,
                notes=goal and f"Part of: {goal}",
                blocked="Blocked in the coordination file" if status == "blocked" else "",
                owns=tuple(filter(None, map(_scalar, as_list(agent.get("owns"))))),
            )
        )
    for zone in as_list(plan.get("conflict_zones")):
        path, rule = (
            _scalar(zone.get(key)) if isinstance(zone, dict) else "" for key in ("path", "rule")
        )
        spelled = re.sub(r"[\s-]+", "_", rule.lower())
        if path and (
            known := next((one for one in OWNERSHIP_RULES if spelled.startswith(one)), "")
        ):
            found.ownership.append(Ownership(path, known))
        else:
            found.unread.append(
                f"{name}: the rule for {path or 'a zone'} is free text: {rule[:80]}"
            )
    if plan.get("shared_state"):
        found.unread.append(f"{name}: shared_state has no counterpart; `relay decide` may suit it")
    return found


def _scalar(value: object) -> str:
    # Never a list or mapping: with aliases, YAML can make one that is too large to print.
    return "" if isinstance(value, dict | list) else as_text(value)
