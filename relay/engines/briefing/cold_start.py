"""With no handoff to go on: what plan files, TODO lists and git suggest that the work is."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from relay.documents.tasks import TaskList
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.repo import Repo

_PLANS = (".claude/plans/*.md", "specs/*/tasks.md", "TODO*", "todo*", "PLAN.md", "docs/TODO.md")
_CHECKBOX = re.compile(r"(?m)^[ \t]*(?:[-*+]|\d+\.) \[([ xX])\] +(\S.*)")
_BULLET_OR_HEADING = re.compile(r"(?m)^[ \t]*(?:[-*+]|\d+\.|#+) +(\S.*)")


def infer_a_start(project: Project) -> Iterator[str]:
    """Yield hints at what the work is, from plan files, TODO comments and recent commits."""
    for name in _plan_files(project):
        if items := _open_items(project.loose_text(name)):
            yield f"{name} lists: {'; '.join(item.strip()[:100] for item in items[:4])}"
    if without_id := TaskList(project.tasks.text).plain_checkboxes():
        yield f"TASKS.md has {len(without_id)} items with no id: `relay task import TASKS.md`"
    if repo := project.repo:
        if comments := _todo_comments(repo):
            yield f"Marked in the code: {first_few(comments, 3)}"
        # One more than is shown, since the newest is likely to be relay's own set-up.
        commits = repo.log("-6", "HEAD", "--", ".")
        by_people = [commit for commit in commits if not commit.trailer("Relay-Gate")]
        for commit in by_people[:5]:
            yield f"Commit {commit.id[:7]}: {commit.subject}"


def _plan_files(project: Project) -> Iterator[str]:
    paths: set[Path] = set()
    for pattern in _PLANS:
        paths.update(project.root.glob(pattern))
    for path in sorted(paths)[:20]:
        name = path.relative_to(project.root).as_posix()
        if path.is_file() and path.stat().st_size <= files.MEGABYTE and project.inside(name):
            yield name


def _open_items(text: str) -> list[str]:
    """Return a plan's unticked boxes; with no boxes, its bullets and headings, or first lines."""
    if boxes := _CHECKBOX.findall(text):
        return [item for mark, item in boxes if mark == " "]
    return _BULLET_OR_HEADING.findall(text) or text.strip().split("\n")[:3]


def _todo_comments(repo: Repo) -> list[str]:
    """Return the code's first fifty TODO and FIXME comments, at most two from a file."""
    found = repo.ask("grep", "-InE", r"\b(TODO|FIXME)[:(]", "--", ".", ":!*.md") or ""
    comments = []
    # Counted here, since `git grep --max-count` needs git 2.38.
    seen_in: Counter[str] = Counter()
    for line in filter(None, found.split("\n")):
        path = line.partition(":")[0]
        seen_in[path] += 1
        if seen_in[path] <= 2:
            comments.append(" ".join(line.split())[:120])
    return comments[:50]
