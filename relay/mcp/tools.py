"""The protocol's tools. Argument names are those that relay-mcp's users already pass."""

from pathlib import Path

import relay
from relay.documents.manifest import LANGUAGES
from relay.documents.tasks import PRIORITIES, PROOFS
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.lifecycle.standing import STANDINGS
from relay.mcp.schema import Call, Tool, flag, integer, number, one_of, text, texts

_WHO = {"model": text("Your name, e.g. claude"), "session": text()}
_TASK_ACTIONS = ("list", "add", "show", "edit", "split", "drop")
_TASK_PARTS = ("acceptance", "notes", "after", "priority", "proof", "spec")
_LISTED_BY_DEFAULT = 20


def _session_start(call: Call) -> Result:
    return relay.start_session(call.root, **call.pick("task", "level"), **call.caller)


def _session_end(call: Call) -> Result:
    fields = call.pick(
        "summary",
        "task",
        "blocked",
        "unproved",
        "park",
        "clean",
        "maintenance",
        "risks",
        "context",
        "phase",
        "exclude",
        "next_title",
        "next_acceptance",
        "next_notes",
        done="done_task",
        dead_ends="negative_results",
        include_all="all",
    )
    handoff = relay.Handoff(**fields)
    return relay.end_session(call.root, handoff, **call.caller, waiting=call.waiting)


def _claim(call: Call) -> Result:
    if call.get("release"):
        return relay.release_task(call.root, _task_of(call), **call.caller, **call.pick("force"))
    options = call.pick(
        "task", "ttl_minutes", "resume", "takeover", "session", "local", "worktree", "owns"
    )
    if call.get("no_worktree"):
        options["worktree"] = False
    return relay.claim_task(call.root, model=call.model, tool=call.client, **options)


def _task(call: Call) -> Result:
    action = _task_action(call)
    if action == "list":
        limit = call.get("limit", _LISTED_BY_DEFAULT)
        return relay.list_tasks(call.root, limit=limit, **call.pick("ready", "status"))
    if action == "add":
        parts = call.pick(*_TASK_PARTS, "blocked", "local")
        return relay.add_task(call.root, call.get("title", ""), **parts)
    if action == "edit":
        parts = call.pick("title", *_TASK_PARTS, "blocked", "reopen", "append_notes", "why")
        return relay.edit_task(call.root, _task_of(call), model=call.model, **parts)
    if action == "split":
        options = {**call.caller, **call.pick("local")}
        return relay.split_task(call.root, _task_of(call), call.get("titles", ()), **options)
    if action == "drop":
        return relay.drop_task(call.root, _task_of(call), **call.caller, **call.pick("why"))
    return relay.show_task(call.root, _task_of(call))


def _task_action(call: Call) -> str:
    """The action that was named, or else the one that the other arguments imply."""
    if "action" in call.arguments:
        return arguments.choice("The action", call.get("action"), _TASK_ACTIONS)
    if "task" in call.arguments:
        return "show"
    if "title" in call.arguments:
        return "add"
    return "list"


def _note(call: Call) -> Result:
    reasons = call.pick("why", "rejected", "supersedes")
    if call.get("decision") or reasons:
        return relay.decide(call.root, call.get("text"), **reasons)
    return relay.note(call.root, **call.pick("text", "dead_end", "task"), **call.caller)


def _verify(call: Call) -> Result:
    options = {"fast": not call.get("full"), **call.pick("fast", "gate", "base", "strict")}
    return relay.verify(call.root, **options, **call.caller, waiting=call.waiting)


def _land(call: Call) -> Result:
    return relay.land(call.root, _task_of(call), waiting=call.waiting)


def _recall(call: Call) -> Result:
    return relay.recall(call.root, **call.pick("query", "limit"))


def _rescue(call: Call) -> Result:
    from relay.engines.rescue.rescue import rescue_for
    from relay.state.caller import Caller
    from relay.state.project import open_project

    # Only the call itself may tell which conversation is asking, and so must be left out.
    caller = Caller(open_project(call.root), call.model, call.session)
    return rescue_for(caller, call.get("task"), tool=call.client)


def _rules(call: Call) -> Result:
    return relay.list_rules(call.root)


def _sync(call: Call) -> Result:
    return relay.sync(call.root, **call.pick("check", "fold", source="from"))


def _init(call: Call) -> Result:
    folder = Path(call.root, call.get("folder", "."))
    return relay.init(folder, **call.pick("name", "preset", "lang", "docs", "force"))


def _restructure(call: Call) -> Result:
    return relay.restructure(call.root, model=call.model, **call.pick("confirm", "message"))


def _onboard(call: Call) -> Result:
    return relay.onboard(
        call.root,
        commit=not call.get("no_commit"),
        workflow=False if call.get("no_workflow") else call.get("workflow") or None,
        waiting=call.waiting,
        **call.pick("dry_run", "test_command", "accept_failures", "lang", "checks", "message"),
    )


def _task_of(call: Call) -> str:
    if "task" not in call.arguments:
        raise RelayError("This needs `task`.", "Repeat the call with a task id, such as T004.")
    return str(call.get("task"))


TOOLS = (
    Tool(
        name="relay_session_start",
        description=(
            "Call first in every session: your next action, the task, the last handoff and "
            "dead ends."
        ),
        run=_session_start,
        properties={
            **_WHO,
            "task": text(),
            "level": one_of("standard", "full", "minimal", "emergency"),
        },
        read_only=True,
    ),
    Tool(
        name="relay_claim",
        description=(
            "Take a task before working on it; with no task, the best ready one. Or release it."
        ),
        run=_claim,
        properties={
            **_WHO,
            "task": text("e.g. T004"),
            "ttl_minutes": number(),
            "resume": flag("Continue your model's claim after losing the session"),
            "takeover": flag("Take a live claim whose holder has stopped"),
            "worktree": flag("Work in a checkout of your own"),
            "owns": texts("Globs that only you may change"),
            "local": flag(),
            "release": flag(),
            "force": flag("Release another's claim"),
        },
        aliases={"ttl": "ttl_minutes"},
        unlisted={"no_worktree": flag()},
        changes_claims=True,
    ),
    Tool(
        name="relay_session_end",
        description=(
            "Hand over. relay runs the tests and commits only if they pass. If it answers Running, "
            "repeat the same call. If stuck, use blocked or park, which always work."
        ),
        run=_session_end,
        properties={
            **_WHO,
            "summary": text("What happened; the first line is the commit subject"),
            "done_task": text("The task that is finished"),
            "task": text("The task, if unfinished"),
            "blocked": text("Why the task cannot go on"),
            "unproved": text("Why no test can show the work; asks a person"),
            "park": flag("Save unfinished work on a branch"),
            "clean": flag("With park: clear it from the working tree"),
            "maintenance": flag("The work belongs to no task"),
            "next": {
                "type": "object",
                "properties": {"title": text(), "acceptance": text(), "notes": text()},
            },
            "negative_results": texts("Dead ends: what was tried and failed"),
            "risks": texts(),
            "context": texts("Facts that are easy to miss"),
            "phase": text(),
            "all": flag("Also commit files that were dirty before the claim"),
            "exclude": texts("Paths to leave out"),
        },
        aliases={
            "done": "done_task",
            "dead_end": "negative_results",
            "dead_ends": "negative_results",
            "risk": "risks",
            "next": "next_title",
            "include_all": "all",
        },
        unlisted={"next_title": text(), "next_acceptance": text(), "next_notes": text()},
        changes_claims=True,
        judges_files=True,
    ),
    Tool(
        name="relay_task",
        description="List, add, show, edit, split or drop tasks.",
        run=_task,
        properties={
            "action": one_of(*_TASK_ACTIONS),
            "task": text(),
            "title": text(),
            "titles": texts("To split"),
            "spec": texts("Its criteria in SPEC.md"),
            "acceptance": text("test:PATH, or free text"),
            "notes": text(),
            "after": texts("Tasks to wait for"),
            "priority": one_of(*PRIORITIES),
            "proof": one_of(*PROOFS),
            "blocked": text(),
            "reopen": flag(),
            "ready": flag("List only what can be claimed"),
            "status": one_of("open", *STANDINGS),
            "limit": integer(),
            "local": flag(),
        },
        unlisted={"append_notes": text(), "why": text()},
    ),
    Tool(
        name="relay_note",
        description=(
            "Checkpoint when context runs low, a phase ends or errors pile up; it also "
            "snapshots your "
            "edits. With decision or why, record a lasting decision titled text."
        ),
        run=_note,
        properties={
            **_WHO,
            "text": text(),
            "dead_end": flag("This did not work"),
            "task": text(),
            "decision": flag(),
            "why": text(),
            "rejected": text(),
            "supersedes": text("The replaced decision's title"),
        },
        aliases={"title": "text"},
        required=("text",),
        only_adds=True,
    ),
    Tool(
        name="relay_land",
        description=(
            "Merge a task finished in a worktree into its base branch, if the result passes "
            "the tests."
        ),
        run=_land,
        properties={"task": text()},
        required=("task",),
        only_adds=True,
        judges_files=True,
    ),
    Tool(
        name="relay_recall",
        description=(
            "Search past tasks, handoffs, dead ends and decisions. A task id gives its whole "
            "history."
        ),
        run=_recall,
        properties={"query": text(), "limit": integer()},
        required=("query",),
        read_only=True,
    ),
    Tool(
        name="relay_rescue",
        description="What a session that left no handoff was doing.",
        run=_rescue,
        properties={"task": text()},
        read_only=True,
    ),
    Tool(
        name="relay_verify",
        description="Check the project's rules.",
        run=_verify,
        properties={
            "full": flag("The slow rules too"),
            "gate": flag("Run the tests too"),
            "base": text(),
        },
        unlisted={"fast": flag(), "strict": flag()},
        only_adds=True,
        judges_files=True,
    ),
    Tool(name="relay_rules", description="List the rules.", run=_rules, read_only=True),
    Tool(
        name="relay_sync",
        description="Generate AGENTS.md, CLAUDE.md and GEMINI.md afresh.",
        run=_sync,
        properties={"check": flag(), "fold": flag()},
        unlisted={"from": text()},
        judges_files=True,
    ),
    Tool(
        name="relay_init",
        description="Start a new project in root, which must be empty.",
        run=_init,
        properties={
            "name": text(),
            "preset": text("python, node, minimal or a folder"),
            "lang": one_of(*LANGUAGES),
            "docs": flag(),
            "force": flag(),
        },
        aliases={"dir": "folder"},
        unlisted={"folder": text()},
    ),
    Tool(
        name="relay_onboard",
        description="Add relay to an existing project, keeping all that is there.",
        run=_onboard,
        properties={
            "dry_run": flag(),
            "no_commit": flag(),
            "workflow": flag(),
            "no_workflow": flag(),
            "test_command": text(),
            "accept_failures": flag("Tolerate the tests that fail now"),
            "lang": one_of(*LANGUAGES),
        },
        unlisted={"checks": flag(), "message": text()},
        only_adds=True,
    ),
    Tool(
        name="relay_restructure",
        description="Plan moving loose code into src/, tests/ and scripts/; with confirm, do it.",
        run=_restructure,
        properties={"confirm": flag()},
        unlisted={"message": text()},
    ),
)
