"""The commit that a reviewer gets: the work's code, with no way for the work to instruct it."""

import posixpath
import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from relay import agents
from relay.documents.globs import is_under
from relay.engines.reviewer.submission import Submission
from relay.state import layout
from relay.state.project import Project
from relay.workspace.stage import Stage, set_entries, staging, store_commit

# Beside each tool's own settings: what several tools read, and what hides files from their search.
_INSTRUCTIONS = (
    *("agents.md", "agents.override.md", "claude.md", "gemini.md", ".agents"),
    *(".github/agents", ".github/instructions", ".github/skills"),
    *(".ignore", ".rgignore", ".geminiignore", ".cursorignore"),
    layout.REVIEW_ANSWER,
)
# As in `@docs/rules.md`, by which an instruction file takes in another text.
_IMPORT = re.compile(r"(?<!\S)@(\S+\.(?:mdc?|txt))\b", re.IGNORECASE)


class NeutralCopy(NamedTuple):
    """The `commit` with the change to judge, on a `parent` with the code before it.

    `not_shown` are the changed files that were left as they stood at the claim.
    """

    commit: str
    parent: str
    not_shown: tuple[str, ...]


def neutral_copy(project: Project, work: Submission, before_repair: str | None) -> NeutralCopy:
    """Commit the work. With the tree from before a repair, that repair is a commit of its own."""
    repo, parent = project.require_repo(), work.start
    with staging(repo.whole) as stage:
        instructions = _instruction_files(project, stage, work.start)
        if before_repair:
            tree, _ = _neutral_tree(project, stage, work.start, before_repair, instructions)
            parent = store_commit(stage, tree, [parent], "The change\n")
        tree, left_out = _neutral_tree(project, stage, work.start, work.end, instructions)
        message = "The repair\n" if before_repair else "The change\n"
        commit = store_commit(stage, tree, [parent], message)
    names = map(repo.from_here, left_out)
    not_shown = tuple(name for name in names if not layout.is_bookkeeping(name))
    return NeutralCopy(commit, parent, not_shown)


def _neutral_tree(
    project: Project, stage: Stage, start: str, end: str, instructions: Collection[str]
) -> tuple[str, list[str]]:
    """Return the tree `end` with instructions and the protocol as at `start`, and those paths."""
    prefix, before = project.require_repo().prefix, project.at(start)
    undone = []
    for change in stage.changes(start, end):
        name = change.path.removeprefix(prefix) if change.path.startswith(prefix) else ""
        is_protocol = before.is_document(name) or layout.is_setting(name)
        is_reached = any(is_under(change.path, path) for path in instructions)
        if is_protocol or is_reached or _is_read_by_a_tool(change.path):
            undone.append(change)
    stage.reset(end)
    set_entries(stage, [change.old_entry for change in undone])
    return stage.tree(), [change.path for change in undone]


def _is_read_by_a_tool(path: str) -> bool:
    """Whether a coding tool takes a path for its instructions or settings, at any depth."""
    return any(f"/{name}/" in f"/{path.lower()}/" for name in _names_that_tools_read())


@cache
def _names_that_tools_read() -> tuple[str, ...]:
    signs = (sign.lower() for tool in agents.all_tools() for sign in tool.signs)
    return *_INSTRUCTIONS, *signs


def _instruction_files(project: Project, stage: Stage, commit: str) -> set[str]:
    """Return a commit's instruction files, with all that they link to or import."""
    whole, found = project.at(commit, stage), set[str]()
    to_follow = list(filter(_is_read_by_a_tool, stage.files_in(commit)))
    while to_follow:
        if (path := to_follow.pop()) in found:
            continue
        found.add(path)
        if (target := whole.inside(path)) != path:
            to_follow += [target] if target and target != "." else []
        elif path.lower().endswith((".md", ".mdc")):
            imports = _IMPORT.findall(whole.loose_text(path))
            folder = posixpath.dirname(path)
            to_follow += [posixpath.normpath(posixpath.join(folder, name)) for name in imports]
    return found
