"""What AGENTS.md, CLAUDE.md and GEMINI.md should hold, and where each really lies."""

import posixpath
import re
from dataclasses import dataclass

from relay.documents.entry_file import EntryFile, user_region
from relay.documents.manifest import ENTRY_FILES
from relay.documents.markdown import newline_of
from relay.projection import templates
from relay.state import layout
from relay.state.view import ProjectView

CODEX_CAP = 32768
SHARED_RULES = f"{layout.TEMPLATES}/rules.md"

# All that a link holds where git checks links out as text files.
_LINK_TEXT = re.compile(rb"[^\s@]{1,255}\.(md|mdc|txt)|[\w./-]*\.\w+rules", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    """An entry file, and the file that holds its text. With no `path`, `skipped` says why."""

    name: str
    path: str | None
    skipped: str = ""
    is_shared: bool = False


def targets(project: ProjectView) -> list[Target]:
    found: list[Target] = []
    for name in project.manifest.entry_files:
        target = _locate(project, name)
        if same := next((one for one in found if one.path and one.path == target.path), None):
            target = Target(name, None, f"is the same file as {same.name}", is_shared=True)
        found.append(target)
    return found


def projection(project: ProjectView, name: str, existing: str | None) -> EntryFile:
    """The entry file as it should be, keeping all of the existing text that is the user's."""
    current = EntryFile.parse(existing or "")
    empty_region = user_region().replace("\n", newline_of(existing or ""))
    kept = current.kept if current else user_region(existing or "")
    template = name if name in ENTRY_FILES or templates.override(project, name) else "AGENTS.md"
    rules = (project.text(SHARED_RULES) or "").strip()
    # A clone's folder name may differ, so only the manifest may name the project here.
    title = " ".join(project.manifest.project_name.split())[:80]
    generated = templates.render(project, template, title=title, shared_rules=rules)
    inputs = "\n".join(
        (title, project.language, rules, templates.override(project, template) or "")
    )
    return EntryFile.generate(generated, inputs.replace("\r\n", "\n"), kept or empty_region)


def projected_text(project: ProjectView, name: str, existing: str | None) -> str:
    """The file's text after a sync. It is the existing text whenever that is good."""
    wanted, current = projection(project, name, existing), EntryFile.parse(existing or "")
    if existing and current and current.marker == wanted.marker and current.is_untouched:
        return existing
    return wanted.text(newline_of(existing or ""))


def _locate(project: ProjectView, name: str) -> Target:
    path, is_link = name, project.tree.is_link(name)
    if project.tree.is_folder(name):
        return Target(name, None, "is a folder")
    if not is_link and _LINK_TEXT.fullmatch(content := project.raw(name) or b""):
        path = posixpath.join(posixpath.dirname(name), content.decode(errors="replace"))
        is_link = True
    if (real := project.inside(path)) is None:
        return Target(name, None, "is a link that leads outside the project")
    leads_to_sibling = real != name and real in project.manifest.entry_files
    if is_link and not project.tree.is_file(real) and not leads_to_sibling:
        return Target(name, None, "is a link that leads nowhere")
    return Target(name, real)
